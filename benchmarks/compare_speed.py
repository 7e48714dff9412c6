"""Counts to labels: CPU time and peak memory of the workflow and of its peers, on copies of one section.

stormwall runs as a user runs it, through Snakemake, and every job's start-up counts. A peer runs in one
process, which reads, cleans, embeds and clusters once; so does `library`, stormwall's notebook API.
Run it with a Python that has the peers.

    python benchmarks/compare_speed.py SECTION.h5ad --sections 4 --methods stormwall banksy cellcharter
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from stormwall.defaults import WORKFLOW_ROOT, full_config

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def run_peer(peer, path, copies):
    from stormwall.compare.peers import fit_peer, peer_input
    from stormwall.io.qc import clean_section
    from stormwall.io.sections import read_section

    sections = peer_input([clean_section(read_section(path))[0] for _ in range(copies)])
    fit_peer(peer, sections, {"domain": 6}, full_config({})["compare"]["settings"][peer], seed=42)


def run_library(path, copies):
    from stormwall import api

    api.find_motifs([api.read_section(path) for _ in range(copies)], threads=1, device="cpu")


def command(method, path, copies, folder):
    if method != "stormwall":
        return [sys.executable, __file__, path, "--sections", str(copies), "--inside", method]
    names = [f"S{number}" for number in range(copies)]
    (folder / "samples.tsv").write_text("sample\tpath\n" + "".join(f"{name}\t{path}\n" for name in names))
    targets = [f"results/cells/{name}.parquet" for name in names]
    snakemake = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        WORKFLOW_ROOT / "Snakefile",
        "-d",
        folder,
        "-c",
        "1",
    ]
    return [*snakemake, *targets, "--config", "samples=samples.tsv", "device=cpu"]


def measure(method, path, copies):
    """CPU seconds of the process and its children, and the peak memory of the largest of them in GB."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        arguments = command(method, path, copies, Path(folder))
        child = subprocess.Popen(arguments, stdout=log, stderr=log, env=os.environ | ONE_THREAD)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{method} failed:\n{Path(log.name).read_text()[-3000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024**2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--sections", type=int, default=1)
    parser.add_argument("--methods", nargs="+", default=["stormwall", "library", "banksy", "cellcharter"])
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.inside == "library":
        sys.exit(run_library(given.section, given.sections))
    if given.inside:
        sys.exit(run_peer(given.inside, given.section, given.sections))
    first = None
    for name in given.methods:
        seconds, gb = measure(name, given.section, given.sections)
        first = first or (seconds, gb)
        print(
            f"{name}, {given.sections} sections: {seconds:.0f} CPU-s ({seconds / first[0]:.1f}x the first), "
            f"{gb:.2f} GB ({gb / first[1]:.1f}x)",
            flush=True,
        )
