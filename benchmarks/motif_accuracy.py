"""Whether motifs recur across patients, and whether a saved model labels a new patient as a joint fit does.

    python benchmarks/motif_accuracy.py DATA

DATA holds keren_tnbc/. Each seed leaves out another patient. The control is a joint fit with another seed.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from stormwall import api
from stormwall.simulate.cohort import write_cohort


def measure(paths, seed):
    joint, again, apart = ([api.read_section(path) for path in paths] for _ in range(3))
    new = apart.pop(seed)
    api.find_motifs(joint, seed=seed, threads=1)
    api.find_motifs(again, seed=seed + 100, threads=1)
    api.apply_model(new, api.find_motifs(apart, seed=seed, threads=1), threads=1)
    cells = pd.DataFrame(section.obs["motif"].value_counts() for section in joint)
    fits = {"saved": new, "joint": joint[seed], "again": again[seed]}
    labels = pd.DataFrame({name: section.obs["motif"] for name, section in fits.items()}).dropna()
    return {
        "patients": len(paths),
        "fewest patients with 50 cells of a motif": (cells >= 50).sum().min(),
        "median patients": (cells >= 50).sum().median(),
        "largest share of one patient": (cells / cells.sum()).max(axis=None),
        "left-out ARI": adjusted_rand_score(labels["saved"], labels["joint"]),
        "control ARI": adjusted_rand_score(labels["again"], labels["joint"]),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(Path(folder), patients=8, cells=5000, seed=2027, normals=False)
        tissues = {
            "keren_tnbc": sorted(Path(sys.argv[1]).glob("keren_tnbc/P*.h5ad")),
            "simulated": sorted(Path(folder).glob("truth/*.h5ad")),
        }
        rows = {(name, seed): measure(paths, seed) for name, paths in tissues.items() for seed in range(3)}
    print(pd.DataFrame(rows).T.round(2).to_string())
