import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stormwall.atlas.role_table import Roles
from stormwall.barrier import shape
from stormwall.barrier.labelled import analyse_labels
from stormwall.barrier.paths import path_costs, two_queue_costs
from stormwall.barrier.relocation import Relocator
from stormwall.barrier.section import analyse_section
from stormwall.barrier.settings import Geometry
from stormwall.barrier.tissue import Tissue
from stormwall.graph.spatial import Graph, spatial_graph
from stormwall.simulate.walls import simulate_wall

ROLES = ("tumor", "barrier", "effector")
RING, SPOKE = np.divmod(np.arange(84), 12)


def target(open_spokes=()):
    """Seven rings on twelve spokes: four of tumour (the first is the core), barrier, stroma, effectors."""
    angle, cell = 2 * np.pi * (SPOKE + 0.5) / 12, np.arange(84)
    pairs = np.r_[np.c_[cell, RING * 12 + (SPOKE + 1) % 12], np.c_[cell[:-12], cell[12:]]]
    return {
        "xy": 10 * (RING + 1)[:, None] * np.c_[np.cos(angle), np.sin(angle)],
        "adjacency": Graph.from_pairs(84, pairs).adjacency(),
        "tumor": RING < 4,
        "barrier": (RING == 4) & ~np.isin(SPOKE, open_spokes),
        "effector": RING == 6,
    }


def analyse(section, **settings):
    return analyse_section(**section, settings=Geometry(**{"relocations": 0, "angle_bins": 4} | settings))


def wall(pattern, **options):
    cells = simulate_wall(pattern, **options)
    xy = cells[["x", "y"]].to_numpy()
    masks = {role: (cells["label"] == role).to_numpy() for role in ROLES}
    return {"xy": xy, "adjacency": spatial_graph(xy).adjacency(), **masks}


METRICS = [
    "boundary_coverage",
    "must_cross",
    "cross_fraction",
    "detour_mean",
    "detour_median",
    "angular_coverage",
    "continuity",
]


@pytest.mark.parametrize(
    ("open_spokes", "expected"),
    [
        ([], [1, 1, 1, 9 / 6, 9 / 6, 1, 1]),
        # From 0, 1 and 2 spokes away the gap costs 6, 7 and 8; the other seven cells pay 9.
        ([0], [11 / 12, 0, 11 / 12, (6 + 2 * 7 + 2 * 8 + 7 * 9) / 72, 9 / 6, 1, 1]),
        ([0, 1, 2, 6], [8 / 12, 0, 8 / 12, (4 * 6 + 4 * 7 + 3 * 8 + 9) / 72, 7 / 6, 3 / 4, 5 / 8]),
        (range(12), [0, 0, 0, 1, 1, 0, np.nan]),
    ],
)
def test_rings_give_the_values_worked_out_by_hand(open_spokes, expected):
    summary = analyse(target(open_spokes)).summary
    assert [summary[name] for name in METRICS] == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_layers_and_entropy_of_a_ring():
    result = analyse(target())
    expected = ["core", "tumor", "tumor", "boundary", "interface", "other", "other"]
    assert result.cells["layer"].tolist() == np.repeat(expected, 12).tolist()
    assert result.layers.to_numpy().tolist() == [[1, 12, 12, 0], [2, 12, 0, 0], [3, 12, 0, 12]]
    assert result.summary["orientation_entropy"] == pytest.approx(1)
    assert analyse(target(range(6))).summary["orientation_entropy"] == pytest.approx(0.5)


def test_the_papers_must_cross_counts_the_barrier_itself():
    assert analyse(target([0]), barrier_is_outside=True).summary["must_cross"] == pytest.approx(11 / 36)


def test_a_barrier_cell_at_the_end_of_a_path_costs_nothing():
    assert analyse(target() | {"effector": RING == 4}).summary["detour_mean"] == 1


def test_the_gap_carries_the_paths_that_it_makes_cheaper():
    section = target([0])
    result = analyse(section, penalty=2.5)
    assert result.gaps.to_numpy().tolist() == [pytest.approx([1, *section["xy"][48], 1, 5])]
    assert np.flatnonzero(result.cells["gap"]).tolist() == [48]
    assert result.cells["traffic"][RING == 0].sum() == pytest.approx(12)


def test_effectors_in_a_disconnected_piece_are_counted_and_left_out():
    ring = target()
    island = {
        "xy": np.array([[200, 0], [210, 0]]),
        "tumor": [False] * 2,
        "barrier": [False] * 2,
        "effector": [True] * 2,
    }
    section = {name: np.concatenate([ring[name], values]) for name, values in island.items()}
    result = analyse(section | {"adjacency": sparse.block_diag([ring["adjacency"], [[0, 1], [1, 0]]])})
    assert result.tiles.loc[
        0, ["effectors", "unreachable_effectors", "detour_mean", "must_cross"]
    ].tolist() == [12, 2, 1.5, 1]
    assert result.cells["detour"].iloc[-2:].isna().all()


def test_a_thin_tumour_falls_back_to_a_shallower_core():
    result = analyse(target() | {"tumor": RING < 3})
    assert result.tiles.loc[0, ["core_depth", "core_cells", "detour_mean"]].tolist() == [
        1,
        24,
        pytest.approx(8 / 5),
    ]


@pytest.mark.parametrize(
    ("change", "settings", "reason"),
    [
        ({"tumor": RING < 0}, {}, "no tumour cells"),
        ({"tumor": RING == 0}, {}, "no tumour core"),
        ({"effector": RING == 0}, {}, "no effector cells"),
        ({}, {"min_cells": 100}, "no usable tile: too few cells (84, needs 100)"),
        ({"barrier": RING == 0}, {}, "no barrier cells"),
        ({"barrier": RING > 3}, {}, "nowhere else to go"),
    ],
)
def test_what_cannot_be_measured_is_missing_with_its_reason(change, settings, reason):
    summary = analyse(target() | change, relocations=99, **settings).summary
    assert reason in summary["reason"]
    assert np.isnan([summary["detour_excess"], summary["detour_excess_p"]]).all()
    assert "barrier" in change or np.isnan([summary["detour_mean"], summary["cross_fraction"]]).all()


def test_an_unfilled_barrier_role_gives_no_zeros():
    section = target()
    cells = pd.DataFrame(section["xy"], columns=["x", "y"]).assign(
        motif=RING.astype(str), cell_type="unassigned"
    )
    rows = [("tumor", str(ring), None) for ring in range(4)] + [
        ("effector", "6", None),
        ("barrier", None, "none fits"),
    ]
    roles = Roles(pd.DataFrame(rows, columns=["role", "label", "reason"]).assign(kind="motif"))
    result = analyse_labels(cells, section["adjacency"], roles, Geometry(), "motifs", "auto", 0)
    assert result.summary["reason"] == "none fits"
    assert np.isnan([result.summary[name] for name in [*METRICS, "barrier_fraction"]]).all()
    assert result.tiles["boundary_coverage"].isna().all() and result.cells["detour"].isna().all()


def test_no_result_depends_on_cell_order():
    section = wall("clumps", cells=1500, nests=2)
    order = np.random.default_rng(0).permutation(1500)
    shuffled = {name: values[order] for name, values in section.items()}
    shuffled["adjacency"] = shuffled["adjacency"][:, order]
    first, second = (analyse(cells, relocations=19, grid=2, halo_um=80) for cells in (section, shuffled))
    assert first.summary["usable_tiles"] > 1
    np.testing.assert_equal(first.summary, second.summary)
    pd.testing.assert_frame_equal(
        first.cells.iloc[order].reset_index(drop=True), second.cells, check_exact=True
    )
    for table in ("tiles", "gaps", "null"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(second, table), check_exact=True)


def test_tiles_share_out_the_cells_and_agree_with_the_whole_section():
    section = wall("shell", cells=8000, nests=12)
    tiled, whole = (analyse(section, core_depth=1, grid=grid) for grid in (4, 1))
    assert (len(tiled.tiles), tiled.tiles["cells"].sum()) == (16, 8000)
    both = tiled.cells["detour"].notna()
    assert (tiled.cells["detour"] == whole.cells["detour"])[both].mean() > 0.9
    assert tiled.summary["boundary_coverage"] == pytest.approx(whole.summary["boundary_coverage"])
    assert analyse(section, halo_um=300).tiles["tile"].tolist() == ["whole"]


@pytest.mark.parametrize("engine", ["scipy", "graph-tool"])
@given(seed=st.integers(0, 999), penalty=st.sampled_from([0.3, 1, 3, 8]))
def test_every_engine_finds_the_cheapest_paths(engine, seed, penalty):
    if engine == "graph-tool":
        pytest.importorskip("graph_tool")
    rng = np.random.default_rng(seed)
    graph = spatial_graph(rng.random((40, 2)), neighbors=2).adjacency()
    sources = np.arange(40) < rng.integers(1, 4)
    barrier = (rng.random(40) < 0.4) & ~sources
    steps, expected = (
        np.where(graph.toarray(), 1 + penalty * barrier[:, None], np.inf),
        np.where(sources, 0, np.inf),
    )
    for _ in range(40):
        expected = np.minimum(expected, (expected[:, None] + steps).min(axis=0))
    np.testing.assert_allclose(path_costs(graph, sources, barrier, penalty, engine), expected)
    np.testing.assert_allclose(
        two_queue_costs(graph.indptr, graph.indices, sources, barrier, float(penalty)), expected
    )


def test_a_band_has_its_width_and_area():
    xy = np.random.default_rng(0).uniform(0, 600, (14400, 2))
    band, nothing = np.abs(xy[:, 0] - 300) < 40, np.zeros(len(xy), dtype=bool)
    tissue = Tissue(xy, spatial_graph(xy).adjacency(), nothing, band, nothing)
    assert shape.thickness(tissue)["thickness_median"] == pytest.approx(80, rel=0.1)
    size = shape.size(tissue, np.where(band, 30.0, 70.0))
    assert (size["barrier_area"], size["cell_area_mean"]) == (pytest.approx(80 * 600, rel=0.15), 30)


@pytest.mark.parametrize("pattern", ["scattered", "clumps", "strands", "shell"])
@pytest.mark.parametrize("effectors_in_barrier", [False, True])
def test_relocation_keeps_amount_and_clumping_and_moves_the_rest(pattern, effectors_in_barrier):
    section = wall(pattern)
    section["barrier"] = section["barrier"] | (
        section["effector"] & (section["xy"][:, 0] < 100) & effectors_in_barrier
    )
    tissue, rng = Tissue(**section), np.random.default_rng(0)
    relocator = Relocator(tissue)
    draws = np.array([relocator.draw(rng)[0] for _ in range(20)])
    for cells in (tissue.tumor, tissue.effector, ~tissue.tumor):
        assert (draws[:, cells].sum(axis=1) == tissue.barrier[cells].sum()).all()
    joins = [tissue.adjacency[mask][:, mask].nnz for mask in (tissue.barrier, *draws)]
    assert np.mean(joins[1:]) == pytest.approx(joins[0], rel=0.06)
    assert draws[:, tissue.barrier].mean() < 0.45


def test_the_null_tells_a_wall_from_abundance():
    def p_values(pattern, **options):
        sections = (wall(pattern, seed=seed, **options) for seed in range(12))
        return np.array([analyse(section, relocations=99).summary["detour_excess_p"] for section in sections])

    assert (p_values("broken_shell") <= 0.05).sum() >= 10
    unrelated = np.r_[p_values("scattered"), p_values("clumps", distant_effectors=True)]
    assert (unrelated <= 0.05).sum() <= 3 and 0.3 < unrelated.mean() < 0.75


def test_checks_on_the_barrier_do_not_select_the_tiles_of_the_null():
    section = wall("clumps", cells=3000, nests=4)
    lax, strict = (analyse(section, relocations=19, halo_um=60, min_interface=n).summary for n in (0, 30))
    assert strict["usable_tiles"] < lax["usable_tiles"]
    assert (
        strict["detour_excess"]
        == lax["detour_excess"]
        == pytest.approx(lax["detour_mean"] - lax["detour_null"])
    )


def test_detached_tumour_cells_are_no_core():
    section = target()
    debris = sparse.csr_matrix(np.ones((6, 6)) - np.eye(6))
    section["adjacency"] = sparse.block_diag([section["adjacency"], debris], "csr")
    section["xy"] = np.vstack([section["xy"], 500 + np.arange(12).reshape(6, 2)])
    for role in ROLES:
        section[role] = np.r_[section[role], [role == "tumor"] * 6]
    depth = Tissue(**section).depth
    assert depth[:48].tolist() == (3 - RING[:48]).tolist()
    assert (depth[48:] == -1).all()
