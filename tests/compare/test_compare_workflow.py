import numpy as np
import pandas as pd
import pytest

from stormwall.io.tables import read_result
from stormwall.simulate.cohort import write_cohort

QUICK = {"training": {"max_steps": 20, "check_every": 10, "patch_cells": 256}, "motifs": {"k": 5}}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    config = write_cohort(folder, patients=2, cells=900, normals=False)
    for path in folder.glob("truth/*.parquet"):
        # An embedding that knows the planted motifs, in another order and with some cells left out.
        truth = pd.read_parquet(path).sample(frac=0.9, random_state=0).set_index("cell_id")
        pd.get_dummies(truth["motif"], dtype=float).to_csv(folder / f"{path.stem}.csv")
    return folder, config | QUICK | {"samples": str(folder / "labelled.tsv")}


def test_compare_scores_controls_and_given_embeddings(cohort, workflow, tmp_path):
    folder, config = cohort
    compare = {
        "embeddings": {"001": str(folder / "{sample}.csv")},
        "truth": {"motif": "motif"},
        "min_cells": 20,
    }
    panels = [f"results/figures/storm_1{letter}.png" for letter in "de"]
    workflow(tmp_path, config | {"compare": compare}, "compare", *panels)

    methods = read_result(tmp_path / "results/compare/methods.tsv", ["method"]).set_index("method")
    assert list(methods.index) == ["stormwall", "pca", "smoothed_pca", "001"]
    assert methods["motif_ari_pooled"].idxmax() == "001" and methods.loc["001", "motif_ari_pooled"] > 0.9
    assert methods.loc["smoothed_pca", "motif_coherence"] > methods.loc["pca", "motif_coherence"] + 0.1
    assert methods.loc["smoothed_pca", "signature_r2"] < methods.loc["pca", "signature_r2"] - 0.1
    assert methods.loc["pca", "recurrence_auc"] > 0.9 > 0.5 > methods.loc["pca", "recurrence_null"]
    assert (methods["wall_s"][:3] > 0).all() and np.isnan(methods.loc["001", "wall_s"])
    for letter, metric in (("d", "signature_r2"), ("e", "recurrence_auc")):
        source = read_result(tmp_path / f"results/figures/storm_1{letter}.tsv")
        assert source["metric"].value_counts().to_dict() == {metric: 8, "motif_coherence": 8}


def test_nothing_is_compared_or_sent_unless_asked(cohort, workflow, tmp_path):
    _, config = cohort
    plan = workflow(tmp_path, config, "-n", "all").stdout
    assert "train_model" in plan
    assert not any(rule in plan for rule in ("fit_control", "plot_storm_1d", "name_motifs"))

    peers = ["banksy", "cellcharter", "graphst", "spagcn", "spaceflow", "stagate"]
    plan = workflow(tmp_path, config | {"compare": {"peers": peers}}, "-n", "all", paper=True).stdout
    assert all(rule in plan for rule in ("plot_storm_1d", *(f"fit_{peer}" for peer in peers)))
