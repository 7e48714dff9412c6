"""Accuracy and CPU time of deconvolution on mixtures with known fractions, beside other tools.

python benchmarks/deconvolution.py DATA [METHOD ...]

DATA/mixtures holds spots.h5ad, reference.h5ad, truth.tsv, truth_rna.tsv and regions.tsv. The peers need
`pip install rctd-py flashdeconv`, and rctd-py needs a network or benchmarks/rctd_tables.py.
A time runs from raw reference cells and spots in memory to fractions, on one thread. It is the median of
up to five runs, after a first call that loads compiled code.
"""

import sys
import time
from pathlib import Path
from statistics import median

import pandas as pd
from anndata import AnnData, read_h5ad
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from stormwall.deconvolution.comparators import COMPARATORS
from stormwall.deconvolution.metrics import summary_metrics
from stormwall.deconvolution.proportions import deconvolve
from stormwall.deconvolution.reference import read_reference, reference_markers, summarize
from stormwall.subspots.embedding import cluster_spots


def dwls(spots: AnnData, cells: AnnData) -> pd.DataFrame:
    signatures = summarize(cells)
    return deconvolve(spots, signatures, "dwls", markers=reference_markers(cells, signatures))


METHODS = {
    "counts": lambda spots, cells: deconvolve(spots, summarize(cells)),
    "counts_fixed": lambda spots, cells: deconvolve(spots, summarize(cells), adapt=False),
    "dwls": dwls,
    **COMPARATORS,
}

folder, names = Path(sys.argv[1]) / "mixtures", dict.fromkeys(["counts", *(sys.argv[2:] or METHODS)])
spots, cells = read_h5ad(folder / "spots.h5ad"), read_reference(folder / "reference.h5ad")
rna, true_cells, regions = (
    pd.read_csv(folder / f"{name}.tsv", sep="\t", index_col=0) for name in ("truth_rna", "truth", "regions")
)
spots.obs["location"] = regions["region"].map({"malignant": "Mal", "boundary": "Bdy"}).fillna("nMal")
spots.obs["cluster"] = cluster_spots(spots.X)

rows = {}
for name in names:
    if name == "rctd":
        import rctd  # noqa: F401
        import torch

        torch.set_num_threads(1)
    else:
        METHODS[name](spots[::25].copy(), cells)  # imports and compiling are not timed
    times = []
    with threadpool_limits(1):
        while len(times) < 5 and sum(times) < 5:
            start = time.process_time()
            fractions = METHODS[name](spots, cells)
            times.append(time.process_time() - start)
    rows[name] = {"cpu_s": median(times)} | summary_metrics(fractions, rna, true_cells, summarize(cells))
table = pd.DataFrame(rows).T
table.insert(1, "times_ours", table["cpu_s"] / table.loc["counts", "cpu_s"])
print(table.round(4).to_string())
