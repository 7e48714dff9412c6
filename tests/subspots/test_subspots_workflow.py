"""Every rule of the deconvolution and sub-spot stages, on simulated sections."""

import anndata
import numpy as np
import pandas as pd
import pytest

from stormwall.io.tables import read_result
from stormwall.simulate.outcomes import simulate_patients
from stormwall.simulate.spot_profiles import STATES, profiles
from stormwall.simulate.subspots import add_subspots
from stormwall.simulate.visium import add_visium

GENES = 2000
RIM_GENES = STATES["Fib-ASPN"][1].split()


def project(folder, sections):
    config = add_visium(folder, sections=sections, rows=20, columns=20, genes=GENES) | add_subspots(
        folder, genes=GENES
    )
    config["mixtures"] |= {"spots": 200}
    return config | {"boundary": {"morphology": {"enabled": False}}}


@pytest.fixture(scope="module")
def results(workflow, tmp_path_factory):
    """`P 1` has a reference and `002` has none."""
    folder = tmp_path_factory.mktemp("spots") / "my study"
    config = project(folder, sections=2)
    sheet = pd.read_csv(folder / "spots.tsv", sep="\t").assign(sample=["P 1", "002"])
    sheet.loc[1, "reference"] = None
    sheet.to_csv(folder / "spots.tsv", sep="\t", index=False)
    (folder / "sets.gmt").write_text("\t".join(["MATRIX", "", *RIM_GENES, "COL1A1", "COL1A2"]))
    config["references"]["gene_sets"] = str(folder / "sets.gmt")
    patients, genes = simulate_patients(80, 0), profiles(GENES).expression.index
    patients.to_csv(folder / "clinical.csv", index=False)
    bulk = np.random.default_rng(0).normal(8, 1, (GENES, 80)) + np.outer(
        genes.isin(RIM_GENES), patients["wall"]
    )
    pd.DataFrame(bulk, genes.rename("gene"), patients["patient"]).to_csv(folder / "bulk.csv")
    config["survival"] = {"expression": "bulk.csv", "clinical": ["clinical.csv"]}
    mixtures = ["results/mixtures/summary.tsv", "results/mixtures/reconstruction.tsv"]
    workflow(folder, config, "deconvolution", "subspots", *mixtures, "results/figures/cottrazm_4e.png")
    return folder / "results"


def test_subspots_sum_to_their_spots(results):
    spots, subspots = (
        anndata.read_h5ad(results / f"spots/P 1/{name}.h5ad") for name in ("spots", "subspots")
    )
    sums = subspots.to_df().groupby(subspots.obs["barcode"].astype(str)).sum()
    np.testing.assert_allclose(sums.loc[spots.obs_names], spots.to_df(), rtol=1e-4)
    for name in ("proportions", "cell_fractions"):
        fractions = read_result(results / f"spots/P 1/{name}.tsv").set_index("barcode")
        assert list(fractions.index) == list(spots.obs_names)
        np.testing.assert_allclose(fractions.sum(axis=1), 1)
    assert not (results / "spots/002/proportions.tsv").exists()


def test_the_rims_subtype_is_found_and_projected_onto_the_other_section(results):
    subtype = read_result(results / "subspots/markers.tsv").query("gene == 'ASPN'")["subtype"].iloc[0]
    ratio = read_result(results / "subspots/enrichment.tsv").set_index(["subtype", "location"])["log2_ratio"]
    assert ratio[subtype, "Bdy"] > 0 > ratio[subtype, "nMal"]
    scores = read_result(results / "subspots/signature_regions.tsv").set_index(
        ["sample", "signature", "location"]
    )
    assert scores["score"].sort_index()["002", subtype].idxmax() == "Bdy"


def test_the_rims_genes_reach_every_downstream_table(results):
    def table(name):
        return read_result(results / f"subspots/{name}.tsv")

    assert {"ASPN", "SPP1"} <= set(table("boundary_signature").query("direction == 'up'")["gene"])
    assert list(table("boundary_gene_sets")["q"] < 1e-6) == [True, True]
    sent = table("communication").query("p < 0.05").groupby(["pathway", "source"])["probability"].sum()
    assert sent["SPP1"].idxmax().startswith("Myeloid") and sent["COLLAGEN"].idxmax().startswith("Fibroblast")
    assert list(table("drugs")["perturbation"].iloc[[0, -1]]) == ["reverser", "mimic"]
    truth = pd.read_csv(results.parent / "clinical.csv").merge(table("exclusion_scores"))
    assert truth["ie_score"].corr(truth["wall"]) > 0.5
    assert table("exclusion_survival").set_index("endpoint")["n"].to_dict() == {"os": 80, "pfs": 80}


def test_the_count_model_leads_on_the_mixtures(results):
    divergence = read_result(results / "mixtures/summary.tsv").set_index("method")["jsd_rna"]
    assert set(divergence.index) == {"counts", "dwls", "nnls"} and divergence.idxmin() == "counts"
    pearson = read_result(results / "mixtures/reconstruction.tsv").groupby("profile")["pearson"].mean()
    assert pearson["predicted"] > pearson["reference"]


def test_every_panel_draws(results, monkeypatch):
    """In one process: a job for each would take longer than the analysis."""
    from stormwall.figures import (
        boundary_niche,
        communication,
        exclusion,
        mixtures,
        spot_composition,
        subtypes,
    )

    monkeypatch.chdir(results / "subspots")
    subspots, myeloid = "subspots.parquet", ("all", "myeloid")
    section = (["../spots/P 1/proportions.tsv"], ["../spots/P 1/locations.tsv"], ["P 1"], None)
    tables = ["type_metrics.tsv", "spot_metrics.tsv", "umap.tsv", "profiles.parquet"]
    panels = [
        *(
            getattr(mixtures, f"cottrazm_3{x}")(f"../mixtures/{tables[i // 2]}")
            for i, x in enumerate("abcdefgh")
        ),
        spot_composition.cottrazm_4a(*section),
        spot_composition.cottrazm_4b(*section),
        subtypes.cottrazm_4c(subspots),
        subtypes.subtype_umap(subspots, *myeloid),
        subtypes.subtype_genes(subspots, "signature_scores.parquet", *myeloid, None),
        subtypes.subtype_fractions(subspots, *myeloid, None),
        subtypes.subtype_shares(subspots, "enrichment.tsv", "enrichment_tests.tsv", "all", "t_cell"),
        boundary_niche.cottrazm_5a("boundary_genes.tsv"),
        boundary_niche.cottrazm_5b("boundary_gene_sets.tsv"),
        boundary_niche.cottrazm_5c("rings.tsv", "002"),
        boundary_niche.cottrazm_5d(subspots, None),
        boundary_niche.cottrazm_5e(subspots, "all"),
        communication.cottrazm_5f(subspots, "communication.tsv", "all"),
        communication.cottrazm_5g("communication.tsv", "all"),
        boundary_niche.cottrazm_5h("rings.tsv", None),
        exclusion.cottrazm_5j(
            *(f"exclusion_{name}.tsv" for name in ("scores", "infiltration", "infiltration_tests"))
        ),
        exclusion.cottrazm_5k(*(f"exclusion_{name}.tsv" for name in ("scores", "curves", "survival"))),
        exclusion.cottrazm_s7f("drugs.tsv"),
    ]
    assert all(len(table) and any(axes.has_data() for axes in figure.axes) for figure, table in panels)
    assert "share" in read_result(results / "figures/cottrazm_4e.tsv")


def test_the_papers_route(workflow, tmp_path):
    targets = ["results/subspots/enrichment.tsv", "results/mixtures/spots.h5ad"]
    workflow(tmp_path, project(tmp_path, sections=1), *targets, paper=True)
    assert "Candidate types" in (tmp_path / "logs/deconvolve/V1.log").read_text()
    fractions = read_result(tmp_path / "results/spots/V1/proportions.tsv").set_index("barcode")
    truth = anndata.read_h5ad(tmp_path / "visium/truth/V1.h5ad").obsm["cell_counts"]
    assert fractions["Tumor"].corr(truth["Tumor"] / truth.sum(axis=1)) > 0.9
    subspots = read_result(tmp_path / "results/subspots/subspots.parquet")
    assert subspots["counts"][subspots["passed_qc"]].min() > 400 > subspots["counts"].min()
