"""How often the barrier test rejects at the 5% level, on simulated tissues with and without a wall.

Every section is used once: a cohort is `--patients` fresh sections, and its first one is the section test.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from stormwall.barrier.section import analyse_section
from stormwall.barrier.settings import Geometry
from stormwall.barrier.summary import excess_test
from stormwall.graph.spatial import spatial_graph
from stormwall.simulate.walls import simulate_wall

SCENARIOS = ["scattered", "clumps", "scattered+far", "clumps+far", "shell", "broken_shell"]


def run_section(scenario: str, options: argparse.Namespace, seed: int) -> dict:
    pattern, _, far = scenario.partition("+")
    cells = simulate_wall(pattern, options.cells, options.nests, bool(far), seed)
    xy = cells[["x", "y"]].to_numpy()
    masks = [cells["label"] == label for label in ("tumor", "barrier", "effector")]
    settings = Geometry(relocations=options.relocations)
    return analyse_section(xy, spatial_graph(xy).adjacency(), *masks, settings, seed=seed + 1).summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS, help="a pattern, or pattern+far")
    defaults = {"simulations": 100, "patients": 8, "cells": 2500, "nests": 1, "relocations": 99, "seed": 0}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    print(
        "scenario\tsection_rejects\tcohort_rejects\tall_sections_%\tmissing\tmean_excess\tsd_excess\tcut_ratio"
    )
    for scenario in options.scenarios:
        seeds = options.seed + 2 * np.arange(options.simulations * options.patients)
        table = pd.DataFrame([run_section(scenario, options, seed) for seed in seeds])
        rejects, excess = table["detour_excess_p"] <= 0.05, table["detour_excess"]
        cohorts = excess.to_numpy().reshape(-1, options.patients)
        cohort_p = np.array([excess_test(cohort)["p"] for cohort in cohorts])
        print(
            f"{scenario}\t{rejects[:: options.patients].sum()}\t{(cohort_p <= 0.05).sum()}"
            f"\t{100 * rejects.mean():.1f}\t{excess.isna().sum()}"
            f"\t{excess.mean():.4f}\t{excess.std():.4f}\t{table['null_cut_ratio'].mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
