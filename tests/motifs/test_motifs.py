import json

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from stormwall import api
from stormwall.defaults import full_config
from stormwall.errors import InputError
from stormwall.graph.spatial import spatial_graph
from stormwall.motifs.clustering import cluster_pool
from stormwall.motifs.labelling import label_cells
from stormwall.motifs.pooling import Pool
from stormwall.motifs.saved import FORMAT
from stormwall.simulate.cohort import write_cohort
from stormwall.simulate.regions import simulate_regions
from stormwall.simulate.tissue import simulate_section

QUICK = {"threads": 1, "training": {"max_steps": 150, "patch_cells": 512}}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    write_cohort(folder, patients=4, cells=2500, seed=11, normals=False)
    return [api.read_section(path) for path in sorted(folder.glob("truth/*.h5ad"))]


@pytest.fixture(scope="module")
def model(cohort):
    return api.find_motifs([section.copy() for section in cohort[:3]], **QUICK)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_planted_architecture_is_recovered_under_patient_effects(cohort, seed):
    sections = [section.copy() for section in cohort]
    api.find_motifs(sections, seed=seed, **QUICK)
    cells = pd.concat(
        section.obs.assign(patient=number, planted=original.obs["motif"].astype(str))
        for number, (section, original) in enumerate(zip(sections, cohort, strict=True))
    ).dropna(subset="motif")
    named = cells.groupby("motif", observed=True)["planted"].transform(lambda planted: planted.mode()[0])
    assert (named == cells["planted"]).groupby(cells["planted"]).mean().min() > 0.8
    assert adjusted_mutual_info_score(cells["motif"], cells["patient"]) < 0.05
    assert cells["motif"].value_counts(sort=False).is_monotonic_decreasing


def test_a_left_out_section_gets_the_labels_of_a_joint_fit(cohort, model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    new, joint = cohort[3].copy(), [section.copy() for section in cohort]
    api.apply_model(new, api.MotifModel.load(tmp_path / "model.safetensors"))
    api.find_motifs(joint, **QUICK)
    shared = pd.crosstab(new.obs["motif"], joint[3].obs["motif"]).to_numpy()
    # Two fits may spend their spare motifs on splitting different groups, but must not mix groups.
    nested = (shared == shared.max(axis=0)) | (shared == shared.max(axis=1, keepdims=True))
    assert shared[nested].sum() > 0.97 * shared.sum()
    assert adjusted_rand_score(new.obs["motif"].cat.codes, joint[3].obs["motif"].cat.codes) > 0.6
    assert new.obs["unfamiliar"].mean() < 0.05


def test_cells_unlike_any_in_training_are_flagged(model):
    normal = simulate_section(2500, seed=5, tissue="normal")
    api.apply_model(normal, model)
    flagged = normal.obs.groupby(normal.obs["cell_type"] == "Epithelial")["unfamiliar"].mean()
    assert flagged[True] > 0.5 > 0.15 > flagged[False]


def test_a_few_missing_genes_are_tolerated_and_many_refused(cohort, model):
    whole, partial = (
        cohort[3].copy(),
        cohort[3][:, np.arange(cohort[3].n_vars)[::-1] % 12 > 0][:, ::-1].copy(),
    )
    api.apply_model(whole, model)
    api.apply_model(partial, model)
    assert (whole.obs["motif"] == partial.obs["motif"]).mean() > 0.9
    with pytest.raises(InputError, match="lacks 100 of the model's 200 genes"):
        api.apply_model(cohort[3][:, :100].copy(), model)


def test_a_foreign_or_newer_model_file_is_refused(tmp_path):
    (tmp_path / "pickle").write_bytes(b"\x80\x04K\x01.")
    save_file({}, tmp_path / "newer", {FORMAT: json.dumps({"version": 99})})
    for name, cause in (("pickle", "not a stormwall motif model"), ("newer", "format version 99")):
        with pytest.raises(InputError, match=cause):
            api.MotifModel.load(tmp_path / name)


def test_thin_planted_layers_become_domains():
    sections = simulate_regions("thin_layers", sections=2, seed=4)
    api.find_motifs(sections, **QUICK)
    cells = pd.concat(section.obs for section in sections).dropna(subset="domain")
    assert adjusted_rand_score(cells["domain"], cells["region"]) > 0.8


def planted_pool(shift=0.0):
    """Two sections of three stripes, each a different mixture of five separate states."""
    rng = np.random.default_rng(0)
    xy = np.vstack([rng.random((1200, 2)), rng.random((1200, 2)) + np.array([0, 5])])
    xy = np.vstack([half[KDTree(half).indices] for half in np.split(xy, 2)])
    stripe, section = (3 * xy[:, 0]).astype(int), np.repeat([0, 1], 1200)
    state = np.array([[0, 0, 1], [2, 2, 3], [4, 4, 4]])[stripe, rng.integers(3, size=len(xy))]
    embedding = (6 * np.eye(8)[state] + rng.normal(0, 0.6, (len(xy), 8))).astype(np.float32)
    embedding[section == 1, 7] += shift
    return Pool(embedding, section, embedding, section, spatial_graph(xy).adjacency()), state, stripe


def test_stability_finds_the_planted_numbers():
    config = full_config(
        {"motifs": {"k": "auto", "k_range": [2, 8]}, "domains": {"k": "auto", "k_range": [2, 5]}}
    )
    pool, state, stripe = planted_pool()
    result = cluster_pool(pool, config["motifs"], config["domains"], 0)
    assert result.stability.query("chosen")["k"].tolist() == [5, 3]
    labels = label_cells(pool.blocks, pool.neighbours, result.clusters)
    assert adjusted_rand_score(labels["motif"], state) > 0.99
    assert adjusted_rand_score(labels["domain"], stripe) > 0.9


def test_batch_correction_mixes_shifted_sections():
    config = full_config({"motifs": {"k": 5, "batch_correction": True}, "domains": {"k": 3}})
    summary = cluster_pool(planted_pool(shift=2.5)[0], config["motifs"], config["domains"], 0).summary
    assert summary["mixing_before_correction"] < 0.3 < 0.8 < summary["mixing"]


def test_the_notebook_api_finds_a_planted_wall():
    section = simulate_section(3000, completeness=1.0)
    result = api.barrier(section, ["tumor"], ["barrier"], ["CD8 T"], effector_labels="cell_type")
    assert result.summary["cross_fraction"] > 0.95
    assert result.summary["detour_excess_p"] < 0.05
    pairs = api.enrichment(section).set_index(["motif_a", "motif_b"])
    assert pairs.loc[("tumor", "effector"), "observed"] == 0
