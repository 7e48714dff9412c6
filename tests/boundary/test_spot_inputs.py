import gzip
import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stormwall.boundary.outline import outline_tables
from stormwall.errors import InputError
from stormwall.graph.lattice import is_hexagonal, lattice_adjacency
from stormwall.io.genes import annotate_genes, read_gene_positions
from stormwall.io.spot_images import find_image
from stormwall.io.spots import read_spots
from stormwall.simulate.visium import simulate_visium, write_space_ranger

GTF = (
    "##format: gtf\n"
    'chr17\tHAVANA\tgene\t700\t900\t.\t-\t.\tgene_id "ENSG00000141510.18"; gene_name "TP53";\n'
    'chr17\tHAVANA\texon\t710\t720\t.\t-\t.\tgene_id "ENSG00000141510.18"; gene_name "TP53";\n'
    'chr8\tHAVANA\tgene\t100\t200\t.\t+\t.\tgene_id "ENSG00000136997.21"; gene_name "MYC";\n'
)
SAME_POSITIONS = {
    "genes.gtf": GTF,
    "genes.gtf.gz": GTF,
    "misnamed.gtf": '"TP53"\t"chr17"\t700\t900\n"MYC"\t"chr8"\t100\t200\n',
    "genes.gff3": "17\te\tgene\t700\t900\t.\t-\t.\tID=a;Name=TP53\n"
    "8\te\tgene\t100\t200\t.\t+\t.\tID=b;Name=MYC\n",
    "exons.gtf": "".join(
        f'{chromosome}\tucsc\texon\t{start}\t{end}\t.\t+\t.\tgene_id "{gene}";\n'
        for gene, chromosome, start, end in [
            ("TP53", 17, 700, 750),
            ("TP53", 17, 850, 900),
            ("MYC", 8, 100, 200),
        ]
    ),
    "biomart.csv": "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\n"
    "MYC,CHR_HG76_PATCH,5,6\nTP53,17,700,900\nMYC,8,100,200\n",
}


@pytest.mark.parametrize("name", SAME_POSITIONS)
def test_every_format_gives_the_same_positions(tmp_path, name):
    text = SAME_POSITIONS[name].encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    var = annotate_genes(pd.DataFrame(index=["MYC", "NEW", "TP53"]), read_gene_positions(tmp_path / name))
    assert var[["chromosome", "start", "end"]].to_numpy().tolist() == [
        ["8", 100, 200], ["", -1, -1], ["17", 700, 900]
    ]  # fmt: skip


def test_ensembl_ids_become_symbols_and_mouse_genes_are_refused(tmp_path):
    (tmp_path / "genes.gtf").write_text(GTF)
    table = read_gene_positions(tmp_path / "genes.gtf")
    var = annotate_genes(pd.DataFrame(index=["ENSG00000136997", "ENSG00000141510.3"]), table)
    assert var["chromosome"].to_dict() == {"MYC": "8", "TP53": "17"}
    renamed = pd.DataFrame({"gene_ids": ["ENSG00000136997"]}, index=["c-Myc"])
    assert annotate_genes(renamed, table)["start"].tolist() == [100]
    with pytest.raises(InputError, match=r"only 0 of its 2 genes.*species"):
        annotate_genes(pd.DataFrame(index=["Myc", "Trp53"]), table)


@given(angle=st.floats(0, 7), scale=st.floats(0.01, 1000), hexagonal=st.booleans(), mirror=st.booleans())
def test_the_lattice_does_not_depend_on_pose_or_unit(angle, scale, hexagonal, mirror):
    row, column = np.divmod(np.arange(64), 8)
    xy = np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)] if hexagonal else [column, row])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    jitter = np.random.default_rng(0).uniform(-0.03, 0.03, xy.shape)
    lattice = lattice_adjacency((xy + jitter) @ turn * scale * (-1 if mirror else 1, 1))
    expected = np.isclose(np.linalg.norm(xy[:, None] - xy, axis=2), 1)
    assert (lattice.toarray() == expected).all()
    assert is_hexagonal(lattice) == hexagonal


def test_space_ranger_and_h5ad_in_pixels_agree(tmp_path, positions, as_spots):
    section = simulate_visium(8, 8)
    write_space_ranger(section, tmp_path / "a folder")
    from_folder = read_spots(tmp_path / "a folder", positions)
    section.obsm["spatial"] = section.obsm["spatial"] * 7.3
    from_file = as_spots(section)
    assert (from_folder.X != from_file.X).nnz == 0
    assert (from_folder.obsp["lattice"] != from_file.obsp["lattice"]).nnz == 0
    assert from_file.obsm["spatial"] == pytest.approx(from_folder.obsm["spatial"], abs=2)
    assert from_folder.uns["microns_per_pixel"] == pytest.approx(2, rel=0.01)
    assert find_image(tmp_path / "a folder").endswith("tissue_hires_image.png")


def test_qc_drops_shallow_spots_and_rare_genes(as_spots):
    section = simulate_visium(8, 8)
    counts = section.X.toarray()
    counts[5, 150:] = 0
    counts[:, 7], counts[:2, 7] = 0, 9
    section.X = sparse.csr_matrix(counts)
    spots = as_spots(section)
    assert set(section.obs_names) - set(spots.obs_names) == {section.obs_names[5]}
    assert section.var_names[7] not in spots.var_names


def test_hd_bins_pool_into_blocks_that_keep_every_count(as_spots, positions):
    row, column = np.divmod(np.arange(45 * 45), 45)
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(0.05, (len(row), 400)).astype(np.float32))
    names = [f"s_008um_{r:05d}_{c:05d}-1" for r, c in zip(row, column, strict=True)]
    bins = AnnData(counts, pd.DataFrame({"array_row": row, "array_col": column}, index=names))
    bins.var_names = positions["gene"][:400].to_numpy()
    bins.obsm["spatial"] = np.column_stack([column, row]) @ np.array([[0.8, 0.6], [-0.6, 0.8]]) * 29.2
    spots = as_spots(bins, min_genes=1)
    assert (spots.n_obs, spots.X.sum(), spots.uns["grid"]) == (49, counts.sum(), "square")
    assert spots.X[0].sum() == counts[(row < 7) & (column < 7)].sum()
    assert spots.uns["pitch_um"] == pytest.approx(56)
    assert spots.obsp["lattice"].nnz == 2 * 2 * 7 * 6


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda section: setattr(section, "X", section.X.astype(float).log1p()), "raw counts"),
        (
            lambda section: np.copyto(section.obsm["spatial"][1], section.obsm["spatial"][0]),
            "share a position",
        ),
        (lambda section: setattr(section, "X", section.X.multiply(section.X > 60).tocsr()), "min_genes"),
    ],
)
def test_unusable_sections_are_refused(as_spots, spoil, message):
    section = simulate_visium(8, 8)
    spoil(section)
    with pytest.raises(InputError, match=message):
        as_spots(section)


def test_distance_to_an_outline_is_to_its_edges_and_holes(tmp_path):
    rings = [[[0, 0], [100, 0], [100, 100], [0, 100], [0, 0]], [[40, 40], [60, 40], [60, 60], [40, 40]]]
    feature = {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": [rings]}}
    path = tmp_path / "outline.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    spots, vertices = outline_tables(np.array([[50, 10], [50, 37], [103, 104]]), 2.0, path)
    assert spots["outline_distance"].tolist() == pytest.approx([20, 6, 10])
    assert vertices["curve"].nunique() == 2
    with pytest.raises(InputError, match="outside the section"):
        outline_tables(np.array([[500, 500], [900, 900]]), 1.0, path)
    path.write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match="not GeoJSON"):
        outline_tables(np.zeros((2, 2)), 1.0, path)


def test_real_space_ranger_3_folder(real_data):
    table = read_gene_positions(real_data / "reference/gencode_v38_gene_pos.txt")
    with pytest.raises(InputError, match="species"):
        read_spots(real_data / "vendor/visium_v3", table)
    spots = read_spots(real_data / "vendor/visium_v3", table.assign(gene=table["gene"].str.capitalize()))
    assert spots.uns["grid"] == "hexagonal"
    assert spots.uns["pitch_um"] == pytest.approx(100, rel=0.03)
