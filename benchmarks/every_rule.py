"""Time and memory of every rule, the command line and the library, worst first. All inputs are simulated.

    python benchmarks/every_rule.py FOLDER [CASE ...]

A finished case in FOLDER is listed again without being rerun. Snakemake samples a job's CPU time and memory,
every 30 s once it has run for 15 s, so the totals come from the operating system instead.
"""

import ast
import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from stormwall.defaults import WORKFLOW_ROOT
from stormwall.simulate.cohort import write_cohort
from stormwall.simulate.demo import write_demo
from stormwall.simulate.tissue import simulate_section

SEED = 2027
COHORTS = {
    "section": {"patients": 1, "cells": 175_000, "genes": 375, "normals": False},
    "panel": {"patients": 1, "cells": 100_000, "genes": 5000, "depth": 400, "normals": False},
    "cores": {"patients": 140, "cells": 1800, "genes": 375, "normals": False},
    "paper": {"patients": 16, "cells": 175_000, "genes": 375},
    "long_section": {"patients": 1, "cells": 1_750_000, "genes": 375, "normals": False},
    "many_sections": {"patients": 80, "cells": 175_000, "genes": 375},
}
STORMWALL = [sys.executable, "-c", "from stormwall.cli import main; main()"]


def measure(command, folder=None, **environment):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed in {folder}")
    return {
        "wall_s": round(time.perf_counter() - start, 1),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 1),
    }


@cache
def import_seconds(script):
    file = WORKFLOW_ROOT / f"scripts/{script}.py"
    if not file.exists():
        return None
    imports = [
        node for node in ast.parse(file.read_text()).body if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    return measure([sys.executable, "-c", ast.unparse(ast.Module(imports, []))])["cpu_s"]


def rule_table(work):
    rows = []
    for file in (work / "logs").rglob("*.benchmark.tsv"):
        rule = file.relative_to(work / "logs").parts[0].removesuffix(".benchmark.tsv")
        rows.append(pd.read_csv(file, sep="\t", na_values=["-"]).assign(rule=rule))
    table = pd.concat(rows).groupby("rule")
    table = table.agg(
        jobs=("s", "size"), wall_s=("s", "sum"), cpu_s=("cpu_time", "sum"), peak_mb=("max_rss", "max")
    )
    table["imports_s_a_job"] = table.index.map(import_seconds)
    return table.sort_values("wall_s", ascending=False).round(1)


def run_case(work, name):
    if not (work / "total.json").exists():
        if name == "demo":
            write_demo(work, SEED)
        elif not (work / "config.yaml").exists():
            config = write_cohort(work / "data", seed=SEED, labelled=False, **COHORTS[name])
            (work / "config.yaml").write_text(yaml.safe_dump(config))
        total = {"run": measure([*STORMWALL, "run", "--cores", "2"], work)}
        total["nothing to do"] = measure([*STORMWALL, "run", "--cores", "2"], work)
        (work / "total.json").write_text(json.dumps(total))
    print((work / "total.json").read_text(), rule_table(work).to_string(), sep="\n")


def start_up(work, _):
    """The command line, the DAG of 500 sections and 500 slides, and numba's first compilation."""
    (work / "data").mkdir(parents=True, exist_ok=True)
    write_cohort(work / "one", patients=1, cells=500, normals=False)
    for number in range(500):
        (work / f"data/slide{number}.svs").touch()
        if not (link := work / f"data/section{number}").exists():
            link.symlink_to(work / "one/xenium/P01_tumor")
    for name in ("config.yaml", "samples.tsv", "slides.tsv"):
        (work / name).unlink(missing_ok=True)
    print("--help", measure([*STORMWALL, "--help"]))
    print("init", measure([*STORMWALL, "init", "data"], work))
    sheet = pd.read_csv(work / "samples.tsv", sep="\t", dtype=str)
    sheet.loc[:9, ["he_image", "he_alignment"]] = "data/slide0.svs"
    sheet.to_csv(work / "samples.tsv", sep="\t", index=False)
    print("dry run", measure([*STORMWALL, "run", "--dry-run"], work))
    fit = "from stormwall.api import *; find_motifs(read_section('data/section0'), training={'max_steps': 1})"
    fresh_cache = {"NUMBA_CACHE_DIR": str(work / f"numba{time.time_ns()}")}
    cold, warm = (measure([sys.executable, "-c", fit], work, **fresh_cache)["cpu_s"] for _ in range(2))
    print(f"compiling the model's kernels, once per installation: {cold - warm:.1f} CPU-s")


def library(work, _):
    from stormwall import api

    def timed(function, *arguments, **settings):
        start = time.process_time()
        result = function(*arguments, **settings)
        print(f"{cells:>7} cells  {function.__name__:<13} {time.process_time() - start:6.2f} CPU-s")
        return result

    work.mkdir(parents=True, exist_ok=True)
    for cells in (3000, 175_000):
        simulate_section(cells, SEED, genes=375).write_h5ad(work / "section.h5ad")
        section = timed(api.read_section, work / "section.h5ad")
        timed(api.enrichment, section)
        timed(api.barrier, section, ["tumor"], ["barrier"], ["effector"])
        timed(api.apply_model, section, timed(api.find_motifs, section, threads=1), threads=1)


if __name__ == "__main__":
    cases = {"start_up": start_up, "library": library} | dict.fromkeys(["demo", *COHORTS], run_case)
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= cases.keys():
        sys.exit(f"{__doc__}\nCases: {', '.join(cases)}")
    for name in sys.argv[2:] or ["start_up", "library", "demo", "section", "panel", "cores"]:
        print(f"\n== {name}", flush=True)
        cases[name](Path(sys.argv[1]).resolve() / name, name)
