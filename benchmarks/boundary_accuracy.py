"""The boundary call against pathologists' labels, planted clones and a known loss of 1p and 19q.

PYTHONPATH=scripts python benchmarks/boundary_accuracy.py her2st|planted|oligodendroglioma [DATA_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score, roc_auc_score

from stormwall.boundary.aneuploidy import contrast, pool
from stormwall.boundary.copy_number import copy_number, infercnv_copy_number
from stormwall.boundary.genome import informative_genes
from stormwall.boundary.hmm import NEUTRAL
from stormwall.boundary.section import find_boundary
from stormwall.defaults import WORKFLOW_ROOT, full_config, merged
from stormwall.io.genes import annotate_genes, read_gene_positions
from stormwall.io.spots import read_spots
from stormwall.settings import read_yaml
from stormwall.simulate.spot_profiles import profiles
from stormwall.simulate.visium import simulate_visium

DEFAULT = full_config({})["boundary"]
PAPER = full_config(merged(*map(read_yaml, WORKFLOW_ROOT.glob("config/**/*paper.yaml"))))["boundary"]


def plain_method(spots, reference):
    """infercnvpy against the paper's reference, eight Ward groups, and the top two by mean |signal|."""
    import infercnvpy
    import scanpy as sc

    data = spots[:, spots.var["chromosome"] != ""].copy()
    data.var["chromosome"] = "chr" + data.var["chromosome"].astype(str)
    sc.pp.normalize_total(data)
    sc.pp.log1p(data, base=2)
    baseline = np.asarray(data.X[reference].mean(axis=0))
    signal = infercnvpy.tl.infercnv(data, reference=baseline, n_jobs=1, inplace=False)[1].toarray()
    groups = hierarchy.fcluster(hierarchy.ward(signal), 8, "maxclust")
    score = np.abs(signal).mean(axis=1)
    return np.isin(groups, pd.Series(score).groupby(groups).mean().nlargest(2).index), score


def her2st(data):
    positions = read_gene_positions(data / "reference/gencode_v38_gene_pos.txt")
    rows = []
    for name in ("A1", "B1", "E1", "G2"):
        spots = read_spots(data / f"her2st/{name}.h5ad", positions)
        label = spots.obs["pathologist"].astype(str)
        known, cancer = (label != "undetermined").to_numpy(), label.str.contains("cancer").to_numpy()
        runs = {f"default, seed {seed}": (DEFAULT, seed) for seed in (42, 1, 2)}
        runs |= {"shuffled order": (DEFAULT | {"shuffle_genes": True}, 42), "paper's route": (PAPER, 42)}
        found = {
            method: find_boundary(spots, own, seed=seed).locations for method, (own, seed) in runs.items()
        }
        calls = {method: (table["location"] == "Mal", table["cnv_score"]) for method, table in found.items()}
        calls["plain method"] = plain_method(
            spots, (found["paper's route"]["role"] == "reference").to_numpy()
        )
        depth = np.log(spots.obs["total_counts"].to_numpy())
        centers = KMeans(2, n_init=3, random_state=0).fit(depth[:, None]).cluster_centers_
        calls["UMI count, two means"] = depth > centers.mean(), depth
        calls["every spot"] = np.ones(len(depth), bool), np.ones(len(depth))
        # What is left of the call without copy number, if the user vouches for a tumour.
        first = found["shuffled order"]
        poorest = first.groupby("cluster")["host_score"].mean().nsmallest(2).index.tolist()
        forced = find_boundary(
            spots, DEFAULT | {"shuffle_genes": True}, {"malignant": poorest}, seed=42
        ).locations
        calls["shuffled order, core named"] = forced["location"] == "Mal", forced["cnv_score"]
        for method, (malignant, score) in calls.items():
            f1 = f1_score(cancer[known], np.asarray(malignant)[known])
            rows.append((method, name, f1, roc_auc_score(cancer[known], np.asarray(score)[known])))
    table = pd.DataFrame(rows, columns=["method", "section", "F1", "AUROC of the score"])
    for measure in table.columns[2:]:
        wide = table.pivot_table(measure, "method", "section", sort=False)
        print(f"\n{measure}\n{wide.assign(mean=wide.mean(axis=1)).round(2).to_string()}")


def planted(_):
    positions = profiles().positions.reset_index(names="gene").assign(gene_id="")
    positions["chromosome"] = positions["chromosome"].str.removeprefix("chr")
    cases = [("default", DEFAULT, {"depth": depth}, 5) for depth in (5000, 1500)]
    cases += [("default", DEFAULT, {"tumor": False}, 10)]
    cases += [("paper", PAPER, {"depth": 5000}, 3), ("paper", PAPER, {"tumor": False}, 3)]
    for route, own, options, repeats in cases:
        rows = []
        for seed in range(100, 100 + repeats):
            with tempfile.TemporaryDirectory() as folder:
                simulate_visium(**options, seed=seed).write_h5ad(f"{folder}/spots.h5ad")
                spots = read_spots(f"{folder}/spots.h5ad", positions)
            location = find_boundary(spots, own, seed=42).locations["location"].to_numpy()
            distance = spots.obs["outline_distance"]
            near = (distance[location == "Bdy"].abs() <= 100).mean()
            f1 = f1_score(distance < 0, location == "Mal", zero_division=np.nan)
            rows.append({"Bdy within one spot": near, "F1": f1, "Mal spots": (location == "Mal").sum()})
        print(
            f"\n{route}, {options}, {repeats} sections",
            pd.DataFrame(rows).agg(["min", "mean", "max"]).round(3),
            sep="\n",
        )


def oligodendroglioma(data):
    folder = data / "oligodendroglioma"
    matrix = pd.read_csv(next(folder.glob("*.matrix.gz")), sep="\t").T
    kind = pd.read_csv(next(folder.glob("*annotations*")), sep="\t", header=None, index_col=0)[1][
        matrix.index
    ]
    tumor = kind.str.startswith("malignant").to_numpy()
    positions = read_gene_positions(data / "reference/gencode_v38_gene_pos.txt")
    counts = sparse.csr_matrix(matrix.to_numpy(np.float32))
    ordered = informative_genes(counts, annotate_genes(pd.DataFrame(index=matrix.columns), positions))
    arms = {
        "1p": (ordered.chromosome == 1) & (ordered.start < 121e6),
        "19q": (ordered.chromosome == 19) & (ordered.start > 27e6),
    }
    arms["elsewhere"] = ~(arms["1p"] | arms["19q"])
    print("Share of genes called lost, averaged over malignant cells")
    for order, genome in {"true order": ordered, "shuffled": ordered.shuffled(0)}.items():
        z = contrast(pool(counts, tumor), pool(counts, ~tumor), genome).z
        for route in (copy_number, infercnv_copy_number):
            result = route(counts, genome, ~tumor)
            lost = result.states[result.groups[tumor]] < NEUTRAL
            shares = ", ".join(f"{arm} {lost[:, genes].mean():.2f}" for arm, genes in arms.items())
            print(f"{order} (z = {z:.1f}), {route.__name__}: {shares}")


if __name__ == "__main__":
    subject = {"her2st": her2st, "planted": planted, "oligodendroglioma": oligodendroglioma}[sys.argv[1]]
    subject(Path(sys.argv[2]) if len(sys.argv) > 2 else None)
