"""The barrier on the 140 colorectal cores of Schürch et al. (2020), as labelled and shuffled.

The argument is a table of cells with section, patient, cell_type, x and y. The control shuffles the labels of
the cells that are neither tumour nor effector, which keeps every abundance.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import numpy as np
import pandas as pd

from stormwall.barrier.models import tile_models
from stormwall.barrier.section import analyse_section
from stormwall.barrier.summary import by_patient, excess_tests
from stormwall.graph.spatial import spatial_graph

ROLES = [["tumor cells"], ["stroma", "smooth muscle"], ["CD8+ T cells"]]
cells, rng = pd.read_parquet(sys.argv[1]), np.random.default_rng(0)
for shuffled in (False, True):
    summaries, tiles = [], []
    for seed, ((sample, patient), core) in enumerate(cells.groupby(["section", "patient"], observed=True)):
        tumor, barrier, effector = (core["cell_type"].isin(types).to_numpy(copy=True) for types in ROLES)
        if shuffled:
            barrier[~tumor & ~effector] = rng.permutation(barrier[~tumor & ~effector])
        xy = core[["x", "y"]].to_numpy(float)
        result = analyse_section(xy, spatial_graph(xy).adjacency(), tumor, barrier, effector, seed=seed)
        summaries.append({"patient": patient, "group": None} | result.summary)
        tiles.append(result.tiles.assign(sample=sample, patient=patient))
    samples = pd.DataFrame(summaries)
    tested = samples["detour_excess_p"].dropna()
    print(
        f"\n{'Shuffled' if shuffled else 'As labelled'}: {len(tested)} of {len(samples)} cores tested, "
        f"{(tested <= 0.05).sum()} at p <= 0.05"
    )
    print(tile_models(pd.concat(tiles), "patient", 5).head(1).dropna(axis=1).to_string(index=False))
    print(excess_tests(by_patient(samples)).head(1).to_string(index=False))
