"""What every rule's script does first: logging, thread limits and plain error messages."""

import atexit
import gc
import logging
import os
import re
import sys
import time
from pathlib import Path
from types import TracebackType
from typing import Any

from stormwall.errors import InputError

# Scripts import this module first. Collecting garbage would take a quarter of the other imports' time.
gc.disable()


def start_job(script_globals: dict[str, Any]) -> Any:
    """Send messages and tracebacks to the rule's log, and return the job that Snakemake put in the script."""
    gc.freeze()
    gc.enable()
    job = script_globals["snakemake"]
    log = Path(job.log[0])
    logging.basicConfig(
        filename=log,
        filemode="w",
        encoding="utf-8",
        format="%(asctime)s %(message)s",
        datefmt="%X",
        force=True,
    )
    logging.getLogger("stormwall").setLevel(logging.INFO)
    logging.getLogger("__main__").setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.excepthook = _report_failure
    _limit_threads(job.threads)
    atexit.register(_report_cost, time.process_time())
    return job


def _report_cost(start_up: float) -> None:
    """Exact, where benchmark files only sample. `getrusage` would count Snakemake's own memory."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    memory = f", peak {int(peak[1]) // 1024} MB" if peak else ""
    logging.getLogger(__name__).info("%.1f CPU-s (%.1f to start)%s", time.process_time(), start_up, memory)


def _report_failure(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    if isinstance(error, InputError):
        logging.error("Error: %s", error)
        print(f"\nError: {error}\n", file=sys.stderr)
    else:
        logging.error("The job failed", exc_info=error)
        sys.__excepthook__(kind, error, traceback)


def _limit_threads(threads: int) -> None:
    """Snakemake limits OpenMP and BLAS; numba and Arrow would still take every core."""
    if numba := sys.modules.get("numba"):
        # The pool starts on first use, so this costs nothing in jobs that never run a parallel kernel.
        numba.config.NUMBA_NUM_THREADS = threads
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_cpu_count(threads)
