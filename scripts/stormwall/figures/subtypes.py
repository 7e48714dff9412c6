"""Sub-spots and their subtypes (Cottrazm Figs 4c-s and 5i)."""

import pandas as pd
from matplotlib.axes import Axes

from stormwall.errors import NotAvailable
from stormwall.figures.palette import LOCATION_COLORS
from stormwall.figures.panel import Panel
from stormwall.figures.spot_marks import draw_boxes, draw_umap, draw_values, grid, one_section
from stormwall.figures.style import colors_for
from stormwall.io.tables import read_result

ROLE_NAMES = {"myeloid": "myeloid cells", "fibroblast": "fibroblasts", "t_cell": "T cells"}
MOST_SUBTYPES = 12


def cottrazm_4c(subspots: str) -> Panel:
    every = read_result(subspots)
    table = every.dropna(subset="umap_1")
    if table.empty:
        raise NotAvailable("too few sub-spots pass QC")
    titles = {"cell_type": "Cell type", "sample": "Section", "location": "Region"}
    figure, axes = grid(3 * table["group"].nunique(), 60, 84, columns=3)
    views = [(own, column) for _, own in table.groupby("group", sort=False) for column in titles]
    for one, (own, column) in zip(axes, views, strict=True):
        colors = LOCATION_COLORS if column == "location" else colors_for(every[column])
        shown = {name: color for name, color in colors.items() if name in set(own[column])}
        draw_umap(one, own[["umap_1", "umap_2"]], own[column], shown)
        one.set_title(f"{titles[column]} ({own['group'].iloc[0]}: {len(own):,} sub-spots)")
    return figure, table[["group", "barcode", *titles, "umap_1", "umap_2"]]


def _of_role(table: pd.DataFrame, group: str, role: str) -> pd.DataFrame:
    own = table[(table["group"] == group) & (table["role"] == role)]
    if own.empty:
        raise NotAvailable(f"no {ROLE_NAMES[role]} were found; deconvolution.roles.{role} names their types")
    if own["subtype"].isna().all():
        raise NotAvailable(f"no sub-spot of {ROLE_NAMES[role]} passes QC")
    return own.dropna(subset="subtype")


def _largest(subspots: pd.DataFrame) -> list[str]:
    return sorted(subspots["subtype"].value_counts().index[:MOST_SUBTYPES])


def _split(subspots: pd.DataFrame, role: str) -> pd.DataFrame:
    own = subspots[subspots["subtype"] != subspots["cell_type"]]
    if own.empty:
        raise NotAvailable(f"the {len(subspots):,} sub-spots of {ROLE_NAMES[role]} show no distinct subtypes")
    return own


def subtype_umap(subspots: str, group: str, role: str) -> Panel:
    table = _of_role(read_result(subspots), group, role).dropna(subset="type_umap_1")
    if table.empty:
        raise NotAvailable(
            f"the {ROLE_NAMES[role]} have too few sub-spots, or genes of their own, to cluster"
        )
    figure, axes = grid(table["cell_type"].nunique(), 70, 78)
    colors = colors_for(table["subtype"])
    for one, (name, own) in zip(axes, table.groupby("cell_type"), strict=True):
        shown = {subtype: colors[subtype] for subtype in sorted(set(own["subtype"]))}
        draw_umap(one, own[["type_umap_1", "type_umap_2"]], own["subtype"], shown)
        one.set_title(f"{name} ({len(own):,} sub-spots)")
    return figure, table[["sample", "barcode", "cell_type", "subtype", "type_umap_1", "type_umap_2"]]


def _type_shares(subspots: pd.DataFrame, role: str) -> Panel:
    """For types without subtypes: their own share of each region's RNA."""
    shares = subspots["fraction"].where(subspots["role"] == role, 0)
    table = shares.groupby([subspots["sample"], subspots["location"]]).sum()
    table = (table / subspots.groupby(["sample", "location"])["fraction"].sum()).reset_index(name="share")
    figure, (axes,) = grid(1, 52, 52)
    _region_boxes(axes, table)
    axes.set(title=f"All {ROLE_NAMES[role]}\n(no distinct subtypes)", ylabel="Share of RNA", ylim=0)
    return figure, table


def _region_boxes(axes: Axes, table: pd.DataFrame) -> None:
    groups = {region: table["share"][table["location"] == region] for region in LOCATION_COLORS}
    draw_boxes(axes, groups, list(LOCATION_COLORS.values()), points=True)


def subtype_shares(subspots: str, shares: str, tests: str, group: str, role: str) -> Panel:
    every = read_result(subspots).query("group == @group")
    own = _of_role(every, group, role)
    if (own["subtype"] == own["cell_type"]).all():
        return _type_shares(every, role)
    names = _largest(_split(own, role))
    table, results = (_of_role(read_result(path, text=["subtype"]), group, role) for path in (shares, tests))
    figure, axes = grid(len(names), 42, 52, sharey=True)
    for one, name in zip(axes, names, strict=True):
        _region_boxes(one, table[table["subtype"] == name])
        for level, test in enumerate(results[results["subtype"] == name].dropna(subset="p").itertuples()):
            ends = [list(LOCATION_COLORS).index(region) for region in (test.region_a, test.region_b)]
            height = 1.06 + 0.11 * level
            one.plot(ends, [height] * 2, color="black", linewidth=0.5)
            one.text(sum(ends) / 2, height + 0.015, f"p = {test.p:.2g}", ha="center", fontsize=6)
        one.set(title=name, ylim=(-0.04, 1.38 if results["p"].notna().any() else 1.04), yticks=[0, 0.5, 1])
    figure.supylabel("Share of the type’s sub-spots", fontsize=7)
    return figure, table.merge(
        results.assign(pair="p_" + results["region_a"] + "_" + results["region_b"])
        .pivot(index="subtype", columns="pair", values="p")
        .reset_index()
    )


def subtype_genes(subspots: str, scores: str, group: str, role: str, sample: str | None) -> Panel:
    every = read_result(subspots)
    section = one_section(every[every["group"] == group], sample)["sample"].iloc[0]
    names = _largest(_split(_of_role(every, group, role), role))
    table = read_result(scores).dropna(subset="expression")
    table = table[(table["sample"] == section) & table["signature"].isin(names)]
    if table.empty:
        raise NotAvailable(f"the subtypes of {ROLE_NAMES[role]} have no marker in {section}")
    figure, axes = grid(table["signature"].nunique(), 58, 50, columns=3)
    for one, (name, own) in zip(axes, table.groupby("signature"), strict=True):
        draw_values(
            one, own, own["expression"], f"{own['gene'].iloc[0]} in {section}\n({name})", "log expression"
        )
    return figure, table[["sample", "barcode", "x", "y", "signature", "gene", "expression"]]


def subtype_fractions(subspots: str, group: str, role: str, sample: str | None) -> Panel:
    every = read_result(subspots)
    names = _largest(_of_role(every, group, role))
    section = one_section(every[every["group"] == group], sample)
    spots = section.drop_duplicates("barcode").set_index("barcode")[["sample", "x", "y"]]
    shares = section.pivot_table(index="barcode", columns="subtype", values="fraction", aggfunc="sum")
    shares = shares.reindex(index=spots.index, columns=names).fillna(0)
    figure, axes = grid(len(names), 58, 48, columns=3)
    for one, name in zip(axes, names, strict=True):
        draw_values(one, spots, shares[name], f"{name} in {spots['sample'].iloc[0]}", "share of RNA")
    return figure, spots.join(shares, rsuffix="_type").reset_index()
