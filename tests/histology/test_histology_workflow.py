import pytest

from stormwall.io.tables import read_result
from stormwall.simulate.cohort import write_cohort
from stormwall.simulate.histology import add_histology

ROLES = {role: [role] for role in ("tumor", "barrier", "effector", "vascular", "immune")}
PANELS = ["4d", "4f", "5a", "5b", "5c", "5d", "5e", "5f", "5g"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("H&E study")
    config = write_cohort(folder, patients=3, cells=1200, normals=False) | add_histology(folder, 0, 36, 300)
    with (folder / "slides.tsv").open("a") as sheet:
        sheet.write("slides/lost 1.svs\tS099\n")
    training = config["histology"]["training"] | {"epochs": 2}
    small = {"backbones": ["test_resnet"], "window_px": 32, "input_size": 32, "training": training}
    config["histology"] = config["histology"] | small
    config |= {
        "samples": str(folder / "labelled.tsv"),
        "motifs": {"labels": "motif"},
        "roles": {"motifs": ROLES},
    }
    return folder / "run", config | {"cell_types": {"column": "cell_type"}}


def test_from_sections_to_survival_and_every_panel(study, workflow):
    workdir, config = study
    figures = [f"results/figures/storm_{name}.png" for name in PANELS]
    workflow(workdir, config, "check", "histology", "survival", *figures)
    results = workdir / "results"
    assert read_result(results / "histology/alignments.tsv")["on_nuclei"].all()
    assert read_result(results / "histology/backbones.tsv")["balanced_accuracy"][0] > 0.85

    slides = read_result(results / "histology/slides.tsv")
    assert slides.loc[slides["status"] == "skipped", "slide"].tolist() == ["lost 1"]
    truth = read_result(workdir.parent / "outcomes/truth.tsv")
    patients = read_result(results / "histology/patients.tsv").merge(truth)
    assert len(patients) == 36
    for biomarker in ("barrier_fraction", "barrier_thickness_um", "immune_exclusion", "barrier_composite"):
        assert patients[biomarker].corr(patients["wall"]) > 0.7

    cox = read_result(results / "survival/biomarkers.tsv").set_index(["biomarker", "group"])
    assert cox.loc[("barrier_composite", "stage III/IV"), "bootstrap_above_1"] > 0.9
    signatures = read_result(results / "survival/signatures.tsv").set_index(["signature", "group"])
    assert signatures.loc[("cytotoxic", "all"), "ci_high"] < 1
    for name in PANELS:
        assert "not_available" not in read_result(results / f"figures/storm_{name}.tsv")


def test_under_the_papers_choices(study, workflow):
    workdir, config = study
    config = config | {"histology": config["histology"] | {"training": {"epochs": 1, "warmup_epochs": 0}}}
    workflow(workdir, config, "histology", "survival", paper=True)
    predictions = read_result(workdir / "results/histology/models/test_resnet/predictions.parquet")
    assert predictions.groupby("split")["sample"].nunique().to_dict() == {"test": 1, "validation": 2}
    assert not (read_result(workdir / "results/histology/patients.tsv")["immune_exclusion"] > 0).any()
