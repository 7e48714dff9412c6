"""The atlas, barrier and cohort rules, run as a user would."""

import inspect
from dataclasses import asdict

import numpy as np
import PIL.Image
import pytest

from stormwall.barrier.settings import Geometry
from stormwall.defaults import full_config
from stormwall.figures import atlas, barrier, barrier_maps, enrichment, terms
from stormwall.figures import cohort as groups
from stormwall.figures.panel import draw_or_explain
from stormwall.io.tables import read_result
from stormwall.simulate.atlas import add_atlas
from stormwall.simulate.cohort import write_cohort
from stormwall.simulate.tissue import simulate_section
from stormwall.simulate.walls import simulate_wall

SHEET = "sample,path,patient,tissue,group\n"


@pytest.fixture(scope="module")
def cohort(tmp_path_factory, workflow):
    """Two groups of two patients, one of whom has a normal section."""
    folder, rows = tmp_path_factory.mktemp("a cohort"), ""
    for seed, (sample, patient, tissue, group) in enumerate(
        [
            ("001", "NA", "tumor", "1"),
            ("P 2", "2", "tumor", "1"),
            ("Müller_3", "3", "tumor", "02"),
            ("d", "4", "tumor", "02"),
            ("n", "NA", "normal", "1"),
        ]
    ):
        traits = (
            {"completeness": 1, "shell_um": 36, "matrix_activation": 5}
            if group == "1"
            else {"completeness": 0.5}
        )
        simulate_section(1200, seed, tissue=tissue, **traits).write_h5ad(folder / f"{seed}.h5ad")
        rows += f"{sample},{seed}.h5ad,{patient},{tissue},{group}\n"
    (folder / "samples.csv").write_text(SHEET + rows, encoding="utf-8")
    config = {
        "samples": "samples.csv",
        "motifs": {"labels": "motif"},
        "barrier": {"geometry": {"relocations": 99}},
    }
    workflow(
        folder,
        config | add_atlas(folder),
        "cohort",
        "results/figures/storm_3e.png",
        "results/atlas/compartments.tsv",
    )
    return folder


def result(folder, name):
    return read_result(folder / "results" / name, text=("group_a", "group_b"))


def test_planted_walls_and_group_differences_are_found(cohort):
    roles = result(cohort, "atlas/roles.tsv").query("kind == 'motif'")
    assert roles["role"].tolist() == roles["label"].tolist()
    samples = result(cohort, "barrier/samples.tsv").set_index("sample")
    assert (samples.loc[["001", "P 2"], "detour_excess_p"] <= 0.05).all()
    assert (
        samples.loc[["001", "P 2"], "detour_excess"].min()
        > samples.loc[["Müller_3", "d"], "detour_excess"].max()
    )
    tests = result(cohort, "cohort/tests.tsv").set_index("measure")
    assert tests.loc["thickness", ["group_a", "group_b", "p"]].tolist() == ["1", "02", pytest.approx(1 / 3)]
    assert (
        tests.loc["size", "difference"] > 0
        and "needs 5 patients" in tests.loc["barrier-tumour exclusion", "reason"]
    )
    assert (
        result(cohort, "cohort/go.tsv").query("signature == '1_over_02'")["term"].iloc[0]
        == "Activated matrix"
    )
    assert "1_over_02" in result(cohort, "cohort/signatures.tsv")["signature"].tolist()


def test_an_unpaired_patient_is_missing_with_a_reason(cohort):
    patients = result(cohort, "cohort/patients.tsv").set_index("patient")
    assert patients["delta"].notna().to_dict() == {"NA": True, "2": False, "3": False, "4": False}
    assert patients.loc["NA", "delta"] > 0 and "no normal section" in patients.loc["2", "reason"]


def test_every_panel_draws(cohort, monkeypatch):
    monkeypatch.chdir(cohort)
    for name, (figure, table) in draw_all("001").items():
        assert len(table) and figure.axes and "not_available" not in table, name


def draw_all(sample):
    """Each panel, from the results in the working directory. One job each would take a minute."""
    roles = ["results/atlas/roles.tsv", "results/atlas/roles_unfilled.tsv"]
    panels = {}
    for drawn_by, stage in {
        atlas: "atlas",
        enrichment: "atlas",
        terms: "atlas",
        barrier: "barrier",
        barrier_maps: "barrier",
        groups: "cohort",
    }.items():
        cells = (
            [f"results/barrier/cells/{sample}.parquet"]
            if stage == "barrier"
            else f"results/cells/{sample}.parquet"
        )
        given = {
            "motifs": "results/motifs/motifs.tsv",
            "roles": roles,
            "sample": sample,
            "stain": None,
            "cells": cells,
            "family": "contrast",
        }
        for name, draw in vars(drawn_by).items():
            if name.startswith(("storm_", "barrier_", "by_group")):
                folder = "cohort" if name == "storm_4a" else stage
                arguments = {
                    key: given.get(key, f"results/{folder}/{key}.tsv")
                    for key in inspect.signature(draw).parameters
                }
                panels[name] = draw_or_explain(lambda draw=draw, arguments=arguments: draw(**arguments))
    assert len(panels) == 21
    return panels


def test_the_papers_settings_on_bare_labels_with_a_section_that_has_no_tumour(
    tmp_path, workflow, monkeypatch
):
    walled = simulate_wall("shell", cells=8000, nests=6)
    walled.to_csv(tmp_path / "walled.csv", index=False)
    walled[:500].replace("tumor", "other").to_csv(tmp_path / "empty.csv", index=False)
    # An "H&E" at 2 µm a pixel with its axes swapped, dark where the section has x < 300 µm.
    PIL.Image.fromarray(np.full((600, 600, 3), 250, np.uint8) * (np.arange(600) >= 150)[:, None, None]).save(
        tmp_path / "he.png"
    )
    (tmp_path / "marks.csv").write_text("x,y,he_x,he_y\n0,0,0,0\n1000,0,0,500\n0,1000,500,0\n")
    sheet = "sample,path,he_image,he_alignment\nwalled,walled.csv,he.png,marks.csv\nempty,empty.csv,,\n"
    (tmp_path / "samples.csv").write_text(sheet)
    config = {"samples": "samples.csv", "motifs": {"labels": "label"}}
    config["roles"] = {"motifs": {role: [role] for role in ("tumor", "barrier", "effector")}}
    config["barrier"] = {"geometry": {"relocations": 99}, "sweeps": {"neighbors": [6], "penalty": [3, 8]}}
    workflow(
        tmp_path,
        config,
        "cohort",
        *(f"results/figures/storm_{name}.png" for name in ("s2_penalty", "2a")),
        paper=True,
    )
    stain = np.asarray(PIL.Image.open(tmp_path / "results/atlas/stain/walled.png"))
    assert (stain[:, :, 0] < 125).all(axis=0).mean() == pytest.approx(300 / walled["x"].max(), abs=0.01)

    samples = result(tmp_path, "barrier/samples.tsv").set_index("sample")
    assert samples.loc["walled", ["tiles", "detour_excess_p", "effectors_from"]].tolist() == [
        16,
        0.01,
        "motifs",
    ]
    assert samples.loc["empty", "reason"] == "no tumour cells"
    assert (
        samples.loc["empty", ["boundary_coverage", "cross_fraction", "detour_mean", "detour_excess"]]
        .isna()
        .all()
    )
    swept = result(tmp_path, "barrier/sweep_samples.tsv").query(
        "sample == 'walled' and parameter == 'penalty'"
    )["detour_mean"]
    assert (
        swept.iloc[0] == pytest.approx(samples.loc["walled", "detour_mean"]) and swept.iloc[1] > swept.iloc[0]
    )
    assert result(tmp_path, "cohort/signatures.tsv").empty
    monkeypatch.chdir(tmp_path)
    reasons = {
        name: table["not_available"].item()
        for name, (_, table) in draw_all("walled").items()
        if "not_available" in table
    }
    assert set(reasons) == {
        "storm_2d",
        "storm_2e",
        "storm_2f",
        "storm_2h",
        "storm_3a",
        "storm_3g",
        "storm_3h",
        "storm_4a",
        "storm_s2_patients",
        "by_group",
    }
    assert "no expression" in reasons["storm_2e"] and "two groups" in reasons["by_group"]


def test_the_librarys_defaults_are_the_workflows():
    assert full_config({})["barrier"]["geometry"] == asdict(Geometry())


def test_stability_refits_find_the_planted_motifs_again(tmp_path, workflow):
    config = write_cohort(tmp_path, patients=2, cells=1500, normals=False, labelled=False)
    config |= {"motifs": {"k": 5}, "training": {"max_steps": 60, "check_every": 30}}
    config["atlas"] = {"stability": {"seeds": [42], "leave_out_patients": 1}}
    workflow(tmp_path, config, "results/figures/motif_stability.png")
    refits = result(tmp_path, "atlas/stability.tsv").groupby("refit")
    # The run's own seed must give the run's own motifs, which shows that a refit is the same procedure.
    assert (refits.get_group("seed_42")["jaccard"] == 1).all()
    unseen = refits.get_group("without_1")
    assert unseen["cells"].sum() == len(result(tmp_path, "cells/P01_tumor.parquet"))
    assert 0.3 < unseen["ari"].iloc[0] < 1
