import gzip
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse
from scipy.spatial import KDTree

from stormwall.errors import InputError
from stormwall.io.check import check_sections
from stormwall.io.expression import expression_kind, log_normalized
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section, write_section
from stormwall.simulate.cohort import write_xenium
from stormwall.simulate.tissue import simulate_section


@pytest.fixture(scope="module")
def section():
    return simulate_section(200, seed=1)


def assert_same(read, section):
    assert list(read.obs_names) == list(section.obs_names)
    assert list(read.var_names) == list(section.var_names)
    assert (read.X != section.X).nnz == 0
    np.testing.assert_allclose(read.obsm["spatial"], section.obsm["spatial"])


@pytest.mark.parametrize("form", ["current", "byte ids", "csv", "matrix folder", "future version"])
def test_xenium_is_read_by_the_files_present(tmp_path, section, form):
    write_xenium(section, tmp_path)
    cells = pd.read_parquet(tmp_path / "cells.parquet").iloc[::-1]
    if form == "byte ids":
        cells.assign(cell_id=cells["cell_id"].str.encode("ascii")).to_parquet(tmp_path / "cells.parquet")
    elif form == "csv":
        (tmp_path / "cells.parquet").unlink()
        cells.to_csv(tmp_path / "cells.csv.gz", index=False)
    elif form == "matrix folder":
        (tmp_path / "cell_feature_matrix.h5").unlink()
        (folder := tmp_path / "cell_feature_matrix").mkdir()
        with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
            io.mmwrite(file, section.X.T)
        (folder / "barcodes.tsv").write_text("\n".join(section.obs_names))
        (folder / "features.tsv").write_text(
            "".join(f"x\t{gene}\tGene Expression\n" for gene in section.var_names)
        )
    elif form == "future version":
        (tmp_path / "experiment.xenium").write_text('{"analysis_sw_version": "xeniumranger-9.0"}')
    assert_same(read_section(tmp_path), section)


@pytest.mark.parametrize("store", [sparse.csr_matrix, sparse.csc_matrix, lambda matrix: matrix.toarray()])
def test_h5ad_in_any_storage_and_with_a_scale(tmp_path, section, store):
    stored = AnnData(
        store(section.X), section.obs, section.var, obsm={"spatial": section.obsm["spatial"] * 4}
    )
    stored.write_h5ad(tmp_path / "a.h5ad")
    assert_same(read_section(tmp_path / "a.h5ad", microns_per_unit=0.25), section)


def test_cosmx_joins_on_field_and_cell(tmp_path):
    (tmp_path / "r_exprMat_file.csv").write_text(
        "fov,cell_ID,A,Negative1,B\n1,0,9,9,9\n1,1,1,5,2\n2,1,3,5,4\n"
    )
    (tmp_path / "r_metadata_file.csv").write_text(
        "FOV,cell_ID,cell_id,CenterX_global_px,CenterY_global_px\n2,1,c_1_2_1,200,0\n1,1,c_1_1_1,100,1000\n"
    )
    cells = read_section(tmp_path)
    assert cells.to_df().to_dict("index") == {"1_1": {"A": 1, "B": 2}, "2_1": {"A": 3, "B": 4}}
    np.testing.assert_allclose(cells.obsm["spatial"], [[12.028, 120.28], [24.056, 0]])


def test_merscope_ids_stay_text(tmp_path):
    first, second = "1" * 38 + "1", "1" * 38 + "2"
    (tmp_path / "cell_by_gene.csv").write_text(f"cell,A,Blank-1\n{first},1,7\n{second},2,7\n")
    (tmp_path / "cell_metadata.csv").write_text(f"EntityID,center_x,center_y\n{second},3,4\n{first},1,2\n")
    cells = read_section(tmp_path)
    assert cells.to_df().to_dict("index") == {first: {"A": 1}, second: {"A": 2}}
    assert cells.obsm["spatial"].tolist() == [[1, 2], [3, 4]]


def test_a_plain_table_has_labels_and_no_genes(tmp_path):
    (tmp_path / "cells.csv").write_text("Cell ID;X;Y;type\n007;1,5;2;NA\n8;3;4;T\n")
    cells = read_section(tmp_path / "cells.csv")
    assert cells.obs["type"].to_dict() == {"007": "NA", "8": "T"}
    assert cells.obsm["spatial"].tolist() == [[1.5, 2], [3, 4]]
    assert expression_kind(cells.X) == "none"


@pytest.mark.parametrize(
    ("folder", "shape"),
    [
        ("xenium_v1_mousebrain", (36602, 248)),
        ("xenium_v3_prime", (23, 5006)),
        ("cosmx_mousebrain", (27, 950)),
        ("merscope_liver", (100, 347)),
        ("visium_hd_tiny", (10, 10)),
        ("visium_v1", (100, 100)),
    ],
)
def test_real_vendor_folders(real_data, folder, shape):
    cells = read_section(real_data / "vendor" / folder)
    assert cells.shape == shape
    assert np.isfinite(cells.obsm["spatial"]).all()
    if folder.startswith("xenium"):
        own_totals = pd.read_csv(real_data / "vendor" / folder / "cells.csv.gz")["transcript_counts"]
        np.testing.assert_array_equal(cells.X.sum(axis=1).A1, own_totals)


def test_visium_keeps_every_spot_under_either_file_name(real_data, tmp_path):
    folder = shutil.copytree(real_data / "vendor/visium_v3", tmp_path / "v", copy_function=shutil.copyfile)
    (folder / "spatial").chmod(0o755)
    before = read_section(folder).obsm["spatial"]
    (folder / "spatial/tissue_positions.csv").rename(folder / "spatial/tissue_positions_list.csv")
    np.testing.assert_array_equal(read_section(folder).obsm["spatial"], before)
    assert np.median(KDTree(before).query(before, 2)[0][:, 1]) == pytest.approx(100, rel=0.01)


def test_only_counts_are_treated_as_counts(section):
    rng = np.random.default_rng(0)
    logged = log_normalized(section.X, "counts")
    np.testing.assert_allclose(logged.expm1().sum(axis=1), 1e4, rtol=1e-4)
    kinds = {
        "counts": [section.X, section.X[:, :30]],
        "normalized": [
            logged,
            logged.expm1(),
            logged[:, :80],
            log_normalized(section.X[:, :60], "counts"),
            rng.normal(size=(99, 30)),
        ],
        "intensities": [rng.gamma(1, 2, (99, 36)), rng.integers(20, 4000, (99, 36))],
    }
    for kind, matrices in kinds.items():
        assert [expression_kind(matrix) for matrix in matrices] == [kind] * len(matrices)
    with pytest.raises(InputError, match="estimated counts"):
        expression_kind(section.X * 7.3)
    assert (log_normalized(logged, "normalized") != logged).nnz == 0
    bright, dim = log_normalized(np.array([[10.0, 20.0], [1.0, 2.0]]), "intensities").toarray()
    assert (bright > dim).all()


def test_qc_counts_what_it_drops(section):
    cells = section[section.X.sum(axis=1).A1 >= 10].copy()
    cells.obsm["spatial"][0] = np.nan
    cells.obsm["spatial"][1] = cells.obsm["spatial"][2]
    cells.X.data[cells.X.indptr[3] : cells.X.indptr[4]] = 0
    cleaned, tally = clean_section(cells)
    assert (tally["no_position"], tally["low_counts"], tally["shared_position"]) == (1, 1, 1)
    assert set(cells.obs_names) - set(cleaned.obs_names) == set(cells.obs_names[[0, 3]])


@given(st.integers(0, 10**6))
def test_the_order_of_cells_does_not_matter(section, seed):
    cells = section.copy()
    cells.obsm["spatial"] = np.round(cells.obsm["spatial"] / 12)
    shuffled = cells[np.random.default_rng(seed).permutation(cells.n_obs)].copy()
    assert_same(clean_section(shuffled)[0], clean_section(cells)[0])


@pytest.mark.filterwarnings("ignore:.*names are not unique")
def test_check_lists_every_bad_sample_with_its_cause(tmp_path, section):
    for name in ("good", "cut", "unplaced", "columnless", "huge"):
        write_xenium(section, tmp_path / name)
    matrix = tmp_path / "cut/cell_feature_matrix.h5"
    matrix.write_bytes(matrix.read_bytes()[:5000])
    (tmp_path / "unplaced/cells.parquet").unlink()
    pd.DataFrame({"cell_id": ["a"]}).to_parquet(tmp_path / "columnless/cells.parquet")
    with h5py.File(tmp_path / "huge/cell_feature_matrix.h5", "r+") as file:
        file["matrix/shape"][1] = 2_000_000_000
    section[[0, *range(99)]].write_h5ad(tmp_path / "repeats")
    section[:5].write_h5ad(tmp_path / "tiny")
    section[:0].write_h5ad(tmp_path / "empty")
    AnnData(section.X, obsm=section.obsm.copy()).write_h5ad(tmp_path / "mouse")
    causes = {
        "cut": "damaged or incomplete",
        "unplaced": "no positions",
        "columnless": "no column `x_centroid`",
        "huge": "over the limit",
        "repeats": "ids must be unique",
        "tiny": "only 5 cells",
        "empty": "only 0 cells",
        "absent": "does not exist",
        "mouse": "share only 0 genes",
    }
    names = [*causes, "good"]
    samples = {name: {"path": tmp_path / name, "tissue": "tumor", "microns_per_unit": None} for name in names}
    with pytest.raises(InputError) as error:
        check_sections(samples, [], 50, needs_genes=True)
    found = dict(line.removeprefix("sample ").split(": ", 1) for line in str(error.value).splitlines())
    assert found.keys() == causes.keys()
    assert all(cause in found[name] for name, cause in causes.items()), found


def test_a_matrix_needs_only_counts_names_and_barcodes(tmp_path, section):
    write_xenium(section, tmp_path)
    with h5py.File(tmp_path / "cell_feature_matrix.h5", "r+") as file:
        for optional in ("id", "feature_type", "genome"):
            del file["matrix/features"][optional]
    assert_same(read_section(tmp_path)[:, :-1], section)


@pytest.mark.parametrize("name", ["tissue_positions.csv", "tissue_positions_list.csv"])
@pytest.mark.parametrize("header", ["", "barcode,in_tissue,array_row,array_col,pxl_row,pxl_col\n"])
def test_the_first_spot_keeps_its_position(tmp_path, section, name, header):
    write_xenium(section[:3], tmp_path)
    (tmp_path / "cell_feature_matrix.h5").rename(tmp_path / "filtered_feature_bc_matrix.h5")
    (tmp_path / "spatial").mkdir()
    rows = (f"{barcode},1,0,{2 * step},7,{50 * step}\n" for step, barcode in enumerate(section.obs_names[:3]))
    (tmp_path / "spatial" / name).write_text(header + "".join(rows))
    np.testing.assert_allclose(read_section(tmp_path).obsm["spatial"], [[0, 14], [100, 14], [200, 14]])


def test_any_column_of_a_cell_table_can_be_stored(tmp_path):
    table = pd.DataFrame({"x": [0, 1], "y": [0, 1], "a/b": ["T", None], "empty": None, "flag": [True, None]})
    table.assign(day=pd.Timestamp("2020-01-01")).to_parquet(tmp_path / "cells.parquet")
    write_section(read_section(tmp_path / "cells.parquet"), tmp_path / "cells.h5ad")
    assert read_section(tmp_path / "cells.h5ad").obs["a_b"].tolist() == ["T", "unassigned"]
