"""Time and memory of every rule, the command line and the library, worst first. All inputs are simulated.

    python benchmarks/every_rule.py FOLDER [CASE ...]

A finished case in FOLDER is listed again without being rerun. Wall times and requests come from Snakemake's
benchmark files. Those only sample CPU time and memory, so these come from the last line of each job's log.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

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
    "many_sections": {"patients": 16, "cells": 175_000, "genes": 375, "copies": 5},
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


def job_cost(benchmark):
    sampled = pd.read_csv(benchmark, sep="\t").iloc[0]
    log = Path(str(benchmark).removesuffix(".benchmark.tsv") + ".log").read_text()
    exact = re.search(r"([\d.]+) CPU-s \(([\d.]+) to start\), peak (\d+) MB", log)
    cpu, start_up, peak = map(float, exact.groups()) if exact else [float("nan")] * 3
    requested = int(re.search(r"'mem_mb': (\d+)", sampled["resources"])[1])
    return sampled["rule_name"], sampled["s"], cpu, start_up, peak, 100 * peak / requested


def rule_table(work):
    columns = ["rule", "wall_s", "cpu_s", "start_up_s", "peak_mb", "percent_of_request"]
    rules = pd.DataFrame(map(job_cost, (work / "logs").rglob("*.benchmark.tsv")), columns=columns).groupby(
        "rule"
    )
    parts = [rules.size().rename("jobs"), rules[columns[1:4]].sum(), rules[columns[4:]].max()]
    return pd.concat(parts, axis=1).sort_values("wall_s", ascending=False).round(1)


def write_project(work, copies=1, **cohort):
    """Copies list the same folders again, as other patients."""
    config = write_cohort(work / "data", seed=SEED, labelled=False, **cohort)
    sheet = pd.read_csv(config["samples"], sep="\t")
    renamed = (
        sheet.replace({"sample": "^P", "patient": "^P"}, "PQRST"[copy], regex=True) for copy in range(copies)
    )
    pd.concat(renamed).to_csv(config["samples"], sep="\t", index=False)
    (work / "config.yaml").write_text(yaml.safe_dump(config))


def run_case(work, name):
    if not (work / "total.json").exists():
        if name == "demo":
            write_demo(work, SEED)
        elif not (work / "config.yaml").exists():
            write_project(work, **COHORTS[name])
        total = {"run": measure([*STORMWALL, "run", "--cores", "2", "--benchmark-extended"], work)}
        total["nothing to do"] = measure([*STORMWALL, "run", "--cores", "2"], work)
        (work / "total.json").write_text(json.dumps(total))
    print((work / "total.json").read_text(), rule_table(work).to_string(), sep="\n")


def recipe(work, _):
    """What STORM's recipe needs to train on and embed the 16 tumour sections of `paper`, extrapolated."""
    import numpy as np
    import reference_recipe as stock
    import torch

    torch.set_num_threads(1)
    section = stock.ReferenceSection(work.with_name("paper") / "data/xenium/P01_tumor")
    model, rng = stock.ReferenceModel(section.x.shape[1]), np.random.default_rng(0)
    optimizer, times = torch.optim.Adam(model.parameters(), lr=5e-4), []
    for _ in range(31):
        stock.training_step(model, optimizer, section.random_patch(rng))
        times.append(time.process_time())
    stock.embed(model, section)
    step, embedding = np.median(np.diff(times)), time.process_time() - times[-1]
    print(f"{step:.3f} CPU-s a step, {embedding:.1f} a section: {5000 * step + 16 * embedding:.0f} in all")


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
    cases = {"start_up": start_up, "library": library, "recipe": recipe} | dict.fromkeys(
        ["demo", *COHORTS], run_case
    )
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= cases.keys():
        sys.exit(f"{__doc__}\nCases: {', '.join(cases)}")
    for name in sys.argv[2:] or ["start_up", "library", "demo", "section", "panel", "cores"]:
        print(f"\n== {name}", flush=True)
        cases[name](Path(sys.argv[1]).resolve() / name, name)
