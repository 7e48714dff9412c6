from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

from stormwall.atlas import describe
from stormwall.atlas.cell_types import CellTyper, types_from_table
from stormwall.atlas.marker_sets import MarkerFile, read_marker_file
from stormwall.atlas.profiles import add_sections, label_profiles
from stormwall.atlas.roles import assign_roles, check_binding, match_marker_sets
from stormwall.atlas.stability import compare_labels
from stormwall.atlas.typing_model import fit_cell_types, sample_cells
from stormwall.errors import InputError
from stormwall.io.expression import log_normalized
from stormwall.simulate.tissue import simulate_section
from stormwall.stats.scores import module_scores

MARKERS = Path(__file__).parents[2] / "config/markers"
COLORECTAL = read_marker_file(MARKERS / "colorectal.yaml")


@pytest.fixture(scope="module")
def section():
    cells = simulate_section(4000)
    cells = cells[np.asarray(cells.X.sum(axis=1)).ravel() > 0].copy()
    cells.uns["expression"] = "counts"
    return cells


def profile(cells, column="motif"):
    return label_profiles(log_normalized(cells.X, "counts"), cells.X, cells.obs[column], cells.var_names)


def roles_of(cells, markers=COLORECTAL, column="motif", override=None):
    fits, _ = match_marker_sets(profile(cells, column), markers, 0.75)
    return assign_roles("motif", sorted(fits.index), fits.to_dict(), markers, override or {}, "none fits")


def test_cell_types_carry_over_to_another_section_and_survive_saving(section, tmp_path):
    fit_cell_types(sample_cells([section], 4000, 0), COLORECTAL, 0.75)[0].save(tmp_path / "model.npz")
    other = simulate_section(2000, seed=1)[:, ::-1]
    found = CellTyper.load(tmp_path / "model.npz").predict(
        log_normalized(other.X, "counts"), other.var_names, 0.5
    )
    right = found["cell_type"].astype(str) == other.obs["cell_type"].to_numpy(str)
    assert right.mean() > 0.93 and right[other.obs["cell_type"].to_numpy() == "CD8 T"].mean() > 0.9
    assert found["confidence"][right].mean() > found["confidence"][~right].mean()


def test_a_type_with_no_marker_set_is_unassigned(section):
    markers = MarkerFile(
        {name: entry for name, entry in COLORECTAL.cell_types.items() if name != "Macrophage"}
    )
    cells = sample_cells([section], 3000, 0)
    found = fit_cell_types(cells, markers, 0.75)[0].predict(
        log_normalized(section.X, "counts"), section.var_names, 0.5
    )
    assert (
        found["cell_type"][section.obs["cell_type"].to_numpy() == "Macrophage"] == "unassigned"
    ).mean() > 0.9


def test_roles_follow_the_planted_motifs(section):
    table = roles_of(section)
    assert (
        table["label"].tolist()
        == table["role"].tolist()
        == ["tumor", "barrier", "effector", "vascular", "immune"]
    )


def test_default_markers_need_no_gene_that_the_stock_colon_panel_lacks(section, real_data):
    panel = pd.read_csv(real_data / "reference/Xenium_hColon_v1_metadata.csv")["Gene"]
    table = roles_of(section[:, section.var_names.isin(panel)].copy()).set_index("label")
    assert table.loc[["tumor", "barrier", "effector"], "role"].tolist() == ["tumor", "barrier", "effector"]


def test_an_absent_role_is_not_given_to_the_least_bad_motif(section):
    row = roles_of(section[section.obs["motif"] != "barrier"].copy()).set_index("role").loc["barrier"]
    assert pd.isna(row["label"]) and "roles.motifs.barrier" in row["reason"]
    shuffled = section.copy()
    shuffled.obs["motif"] = np.random.default_rng(0).permutation(section.obs["motif"])
    assert roles_of(shuffled)["label"].isna().all()


def test_roles_on_the_pancreas_section(real_data):
    cells = anndata.read_h5ad(real_data / "xenium_pancreas/pancreas.h5ad")
    found = (
        roles_of(cells, read_marker_file(MARKERS / "pancreas.yaml"), "vendor_cluster")
        .groupby("role")["label"]
        .agg(set)
    )
    assert found[["tumor", "barrier", "effector"]].tolist() == [
        {"9", "13", "15", "18", "19"},
        {"1", "12"},
        {"4"},
    ]


def test_an_override_replaces_its_role_and_frees_its_label():
    fits = {"M0": "Tumor", "M1": "CAF", "M2": "Tumor"}
    table = assign_roles("motif", list(fits), fits, COLORECTAL, {"barrier": [2]}, "").dropna(subset="label")
    assert table[["role", "label", "source"]].to_numpy().tolist() == [
        ["tumor", "M0", "markers"],
        ["barrier", "M2", "override"],
    ]
    for override, message in [
        ({"barrier": ["M7"]}, "no section has the label 'M7'"),
        ({"tumor": [1], "barrier": ["M1"]}, "cannot be tumour"),
    ]:
        with pytest.raises(InputError, match=message):
            assign_roles("motif", list(fits), fits, COLORECTAL, override, "")


def test_an_override_is_bound_to_its_model(tmp_path):
    memory, override = tmp_path / "binding.json", {"barrier": [2]}
    for _ in range(2):
        check_binding(override, "first", None, memory)
    for stated in (None, "first"):
        with pytest.raises(InputError, match="written for model first"):
            check_binding(override, "second", stated, memory)
    check_binding(override, "second", "second", memory)
    check_binding({"barrier": [3]}, "third", None, memory)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T: [CD3D]", "holds `cell_types`"),
        ("cell_types: {T: CD3D}", "not a list"),
        ("cell_types: {T: {markers: [A], motif_role: wall}}", "'wall' is not one of"),
        ("cell_types: {T: {markers: [A], role: tumor}}", "unknown key `role`"),
        ("cell_types: {T: {markers: [A], subtypes: {T: [B]}}}", "'T' is used twice"),
        ("cell_types: [", "cannot be read"),
    ],
)
def test_a_bad_marker_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "markers.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_marker_file(tmp_path / "markers.yaml")


def test_cell_types_from_a_table(tmp_path):
    path, ids = tmp_path / "types.csv", pd.Index(["001", "002", "003"])
    path.write_text("Sample;Cell ID;group\nNA;002;NA\nNA;001;CD8 T\nother;003;B\nother;001;B\n")
    assert types_from_table(path, "NA", ids).tolist() == ["CD8 T", "NA", "unassigned"]
    with pytest.raises(InputError, match="none of its cells"):
        types_from_table(path, "absent", ids)
    path.write_text("cell_id,cell_type\n001,B\n001,T\n")
    with pytest.raises(InputError, match="001 twice"):
        types_from_table(path, "NA", ids)


def test_scores_from_section_sums_equal_the_mean_over_cells(section):
    halves = [("a", profile(section[:1500].copy())), ("b", profile(section[1500:].copy()))]
    table = describe.program_scores(halves, add_sections(part for _, part in halves), COLORECTAL.modules)
    cells = module_scores(log_normalized(section.X, "counts"), section.var_names, COLORECTAL.modules)
    expected = cells["stemness"][1500:].groupby(section.obs["motif"].to_numpy(str)[1500:]).mean()
    np.testing.assert_allclose(
        table.query("sample == 'b' and program == 'stemness'")["score"], expected, atol=1e-4
    )


def test_sections_are_added_on_their_shared_genes(section):
    total = add_sections([profile(section[:, :30].copy()), pd.DataFrame(), profile(section[:, 20:].copy())])
    assert set(total["gene"]) == set(section.var_names[20:30])
    assert total["counts"].sum() == 2 * section.X[:, 20:30].sum()


def test_a_motif_of_one_patient_or_batch_is_flagged_whatever_the_section_sizes():
    sheet = pd.DataFrame(
        {"sample": list("abcd"), "patient": list("ABCD"), "tissue": "tumor", "batch": list("xxyy")}
    )
    sizes = {"common": [9000, 80, 90, 90], "private": [0, 0, 10, 0], "batch": [1000, 10, 0, 0]}
    counts = (
        pd.DataFrame(sizes, pd.Index(list("abcd"), name="sample"))
        .reset_index()
        .melt("sample", var_name="motif", value_name="cells")
    )
    flags = describe.recurrence(describe.motif_fractions(counts[counts["cells"] > 0], sheet), 0.8).set_index(
        "motif"
    )["flag"]
    assert flags.to_dict() == {
        "batch": "100% from batch x",
        "common": "",
        "private": "100% from patient C; 100% from batch y",
    }


def test_stability_matches_motifs_whatever_their_numbers():
    from sklearn.metrics import adjusted_rand_score

    first, second = list("aaaabbbbcc"), list("yyyxxxxxxx")
    table = compare_labels(pd.crosstab(pd.Series(first), pd.Series(second))).set_index("motif")
    assert table["jaccard"].to_dict() == pytest.approx({"a": 3 / 4, "b": 4 / 7, "c": 0})
    assert table["ari"].iloc[0] == pytest.approx(adjusted_rand_score(first, second))
