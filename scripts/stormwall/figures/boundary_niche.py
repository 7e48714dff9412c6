"""The boundary's genes, and the composition of its rings (Cottrazm Fig. 5a-e and h)."""

import textwrap

import numpy as np
import pandas as pd

from stormwall.errors import NotAvailable
from stormwall.figures import spot_marks as marks
from stormwall.figures.panel import Panel
from stormwall.figures.style import colors_for, new_figure
from stormwall.io.tables import read_result

NAMED_GENES, TERMS_PER_SECTION, MOST_TERMS = 10, 10, 20
DIRECTION_COLORS = {"up": "#CB181D", "down": "#1F78B4"}


def cottrazm_5a(genes: str) -> Panel:
    table = read_result(genes)
    if table.empty:
        raise NotAvailable("no section has enough boundary spots")
    figure, axes = marks.grid(table["sample"].nunique(), 55, 55, columns=3)
    for one, (sample, own) in zip(axes, table.groupby("sample", sort=False), strict=True):
        own = own.reset_index(drop=True)
        colors = own["direction"].map(DIRECTION_COLORS).astype(object).fillna("#BBBBBB")
        one.scatter(own.index + 1, own["log2_fold_change"], c=colors, s=4, linewidths=0, rasterized=True)
        for place, gene in enumerate(own[own["direction"] == "up"].head(NAMED_GENES).itertuples()):
            line = {"arrowstyle": "-", "linewidth": 0.3, "color": "#777777", "relpos": (0, 0.5)}
            point, label = (gene.Index + 1, gene.log2_fold_change), (0.25, 0.97 - 0.05 * place)
            one.annotate(
                gene.gene,
                point,
                label,
                textcoords="axes fraction",
                fontsize=5.5,
                va="center",
                arrowprops=line,
            )
        reach = 1.1 * own["log2_fold_change"].abs().max()
        one.set(title=sample, xlabel="Gene rank", ylabel="log2 fold change in Bdy")
        one.set_ylim(1.1 * own["log2_fold_change"].min(), max(reach, 1.5 * -own["log2_fold_change"].min()))
    return figure, table


def cottrazm_5b(terms: str) -> Panel:
    table = read_result(terms, text=["term"])
    best = table[table["q"] < 0.05].groupby("sample").head(TERMS_PER_SECTION)
    if best.empty:
        raise NotAvailable("no gene set is enriched among the boundary's genes at q < 0.05")
    names = (
        best.groupby("term")["p"].agg(["size", "min"]).sort_values(["size", "min"], ascending=[False, True])
    )
    names, samples = names.index[:MOST_TERMS], pd.Index(table["sample"].unique())
    shown = table[table["term"].isin(names)]
    figure, axes = new_figure(105 + 7 * len(samples), max(55, 18 + 5.6 * len(names)))
    places = samples.get_indexer(shown["sample"]), names.get_indexer(shown["term"])
    scale = 70 / shown["overlap"].max()
    dots = axes.scatter(
        *places, s=scale * shown["overlap"], c=-np.log10(shown["q"].clip(lower=1e-300)), vmin=0
    )
    labels = [
        textwrap.fill(name.replace("_", " ").capitalize(), 60, max_lines=2, placeholder="…") for name in names
    ]
    axes.set_yticks(range(len(names)), labels)
    axes.set_xticks(range(len(samples)), samples, rotation=40, ha="right")
    axes.set(xlim=(-0.6, len(samples) - 0.4), ylim=(len(names) - 0.4, -0.6))
    figure.colorbar(dots, ax=axes, label="−log10 q", shrink=0.5, fraction=0.12, aspect=12)
    sizes = np.unique(np.linspace(shown["overlap"].min(), shown["overlap"].max(), 3).round().astype(int))
    keys = [axes.scatter([], [], s=scale * size, color="#777777") for size in sizes]
    figure.legend(keys, map(str, sizes), title="Genes", loc="outside right center", labelspacing=1)
    return figure, shown


def cottrazm_5c(rings: str, sample: str | None) -> Panel:
    spots = marks.one_section(read_result(rings), sample)
    shown = marks.at_boundary(spots)
    figure, axes = new_figure(95, 75)
    marks.draw_discs(
        axes, shown, marks.draw_section(axes, spots), facecolors=list(shown["ring"].map(marks.RING_COLORS))
    )
    axes.set_title(spots["sample"].iloc[0])
    marks.add_legend(axes, marks.RING_COLORS)
    return figure, spots[["sample", "barcode", "x", "y", "location", "ring"]]


def cottrazm_5d(subspots: str, sample: str | None) -> Panel:
    every = read_result(subspots)
    section = marks.one_section(every, sample)
    shown = marks.at_boundary(section)
    shares = shown.pivot(index="barcode", columns="cell_type", values="fraction").fillna(0)
    spots = (
        shown.drop_duplicates("barcode").set_index("barcode").loc[shares.index, ["sample", "x", "y", "ring"]]
    )
    colors = {name: color for name, color in colors_for(every["cell_type"]).items() if name in shares}
    figure, axes = new_figure(125, 85)
    marks.draw_pies(axes, spots, shares, colors, marks.draw_section(axes, section.drop_duplicates("barcode")))
    axes.set_title(section["sample"].iloc[0])
    marks.add_legend(axes, colors)
    return figure, spots.join(shares, rsuffix="_type").reset_index()


def ring_subspots(path: str, group: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The group's sub-spots in the rings, and their colours. One that fails QC goes by its cell type."""
    table = marks.at_boundary(read_result(path).query("group == @group"))
    table = table.assign(subtype=table["subtype"].fillna(table["cell_type"]))
    return table, colors_for(table["subtype"])


def cottrazm_5e(subspots: str, group: str) -> Panel:
    table, colors = ring_subspots(subspots, group)
    shares = table.pivot_table(
        index="ring", columns="subtype", values="fraction", aggfunc="sum", fill_value=0
    )
    shares = shares.div(shares.sum(axis=1), axis=0).reindex(list(marks.RING_COLORS)).fillna(0)[list(colors)]
    figure, axes = new_figure(100 + 35 * (len(colors) // 21), 78)
    tops = 1 - shares.cumsum(axis=1)
    for name, color in colors.items():
        axes.bar(shares.index, shares[name], bottom=tops[name], color=color, edgecolor="white", linewidth=0.2)
    axes.set(ylabel="Share of RNA", ylim=(0, 1))
    marks.add_legend(axes, colors)
    return figure, shares.stack().reset_index(name="share")


def cottrazm_5h(rings: str, sample: str | None) -> Panel:
    spots = marks.one_section(read_result(rings), sample).drop(columns="ring")
    genes = spots.drop(columns=["sample", "barcode", "location", "x", "y"]).dropna(axis=1).columns
    if genes.empty:
        raise NotAvailable("none of subspots.panels.genes was detected in the section")
    figure, axes = marks.grid(len(genes), 58, 48, columns=3)
    for one, gene in zip(axes, genes, strict=True):
        marks.draw_values(one, spots, spots[gene], f"{gene} in {spots['sample'].iloc[0]}", "log expression")
    return figure, spots
