"""How often the barrier test rejects at the 5% level, on simulated tissues with and without a wall.

Every section is used once: a cohort is `--patients` fresh sections, and its first one is the section test.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

from stormwall.barrier.section import analyse_section
from stormwall.barrier.settings import Geometry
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
    for name, default in dict(simulations=100, patients=8, cells=2500, nests=1, relocations=99, seed=0).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    print("scenario\tsection_rejects\tcohort_rejects\tall_sections_%\tmissing\tmean_excess\tsd_excess\tcut_ratio")
    for scenario in options.scenarios:
        seeds = options.seed + 2 * np.arange(options.simulations * options.patients)
        table = pd.DataFrame([run_section(scenario, options, seed) for seed in seeds])
        rejects, excess = table["detour_excess_p"] <= 0.05, table["detour_excess"]
        cohorts = excess.to_numpy().reshape(-1, options.patients)
        cohort_p = stats.ttest_1samp(cohorts, 0, axis=1, alternative="greater", nan_policy="omit").pvalue
        print(
            f"{scenario}\t{rejects[:: options.patients].sum()}\t{(cohort_p <= 0.05).sum()}\t{100 * rejects.mean():.1f}"
            f"\t{excess.isna().sum()}\t{excess.mean():.4f}\t{excess.std():.4f}\t{table['null_cut_ratio'].mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
