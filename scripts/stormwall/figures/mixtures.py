"""Deconvolution and reconstruction on simulated mixtures (Cottrazm Fig. 3)."""

import numpy as np
import pandas as pd

from stormwall.figures.panel import Panel
from stormwall.figures.spot_marks import draw_boxes, draw_heatmap, draw_umap, grid
from stormwall.figures.style import PALETTE, colors_for, new_figure
from stormwall.io.tables import read_result

METHOD_NAMES = {
    "counts": "Count model",
    "dwls": "DWLS",
    "nnls": "NNLS",
    "flashdeconv": "FlashDeconv",
    "rctd": "rctd-py",
}


def _by_method(path: str) -> pd.DataFrame:
    table = read_result(path, text=["method"])
    return table.assign(method=table["method"].replace(METHOD_NAMES))


def _type_heatmaps(path: str, titles: dict[str, str]) -> Panel:
    table = _by_method(path)
    methods, types = table["method"].unique(), table["cell_type"].nunique()
    width = 8 + 9 * len(methods) + 35 / len(titles)
    figure, axes = grid(len(titles), width, 22 + 5 * types, sharey=True)
    for own, (metric, title) in zip(axes, titles.items(), strict=True):
        draw_heatmap(own, table.pivot(index="cell_type", columns="method", values=metric)[methods])
        own.set_title(title)
    return figure, table[["method", "cell_type", *titles]]


def cottrazm_3a(table: str) -> Panel:
    return _type_heatmaps(table, {"accuracy": "Accuracy", "f1": "F1", "specificity": "Specificity"})


def cottrazm_3b(table: str) -> Panel:
    return _type_heatmaps(table, {"spearman": "Spearman’s ρ", "pearson": "Pearson’s r"})


def _spot_boxes(path: str, metric: str, label: str) -> Panel:
    table = _by_method(path)
    groups = {
        f"{name}\n{values.median():.3f}": values
        for name, values in table.groupby("method", sort=False)[metric]
    }
    figure, axes = new_figure(22 + 18 * len(groups), 55)
    draw_boxes(axes, groups, PALETTE)
    axes.set(ylabel=label, xlabel=f"Median of {table['barcode'].nunique():,} spots")
    return figure, table[["method", "barcode", metric]]


def cottrazm_3c(table: str) -> Panel:
    return _spot_boxes(table, "spearman", "Spearman’s ρ within a spot")


def cottrazm_3d(table: str) -> Panel:
    return _spot_boxes(table, "jsd", "Jensen–Shannon divergence")


def _umap(path: str, column: str, colors: dict[str, str] | None = None) -> Panel:
    table = read_result(path)
    figure, axes = new_figure(75, 85)
    draw_umap(axes, table[["umap_1", "umap_2"]], table[column], colors or colors_for(table[column]))
    return figure, table


def cottrazm_3e(table: str) -> Panel:
    return _umap(table, "cell_type")


def cottrazm_3f(table: str) -> Panel:
    return _umap(table, "origin", {"prediction": "#E69F00", "truth": "#009E73"})


def cottrazm_3g(table: str) -> Panel:
    ranks = read_result(table).pivot(index="gene", columns="cell_type").rank()
    rho = pd.DataFrame({name: ranks["predicted"].corrwith(true) for name, true in ranks["truth"].items()})
    figure, axes = new_figure(45 + 7.5 * len(rho), 38 + 6 * len(rho))
    draw_heatmap(axes, rho, low=min(0.9, float(np.nanmin(rho))))
    axes.set(xlabel="Truth", ylabel="Reconstruction", title="Spearman’s ρ over the genes")
    return figure, rho.rename_axis(index="reconstruction", columns="truth").stack().reset_index(
        name="spearman"
    )


def cottrazm_3h(table: str) -> Panel:
    profiles = read_result(table)
    figure, axes = grid(profiles["cell_type"].nunique(), 44, 44)
    colors = colors_for(profiles["cell_type"])
    for own, (name, genes) in zip(axes, profiles.groupby("cell_type"), strict=True):
        own.scatter(genes["truth"], genes["predicted"], s=1, c=colors[name], linewidths=0, rasterized=True)
        own.axline((0, 0), slope=1, color="#777777", linewidth=0.5)
        rho, r = (
            genes[["truth", "predicted", "reference"]].corr(kind)["truth"] for kind in ("spearman", "pearson")
        )
        note = "ρ = {:.2f}, r = {:.2f}"
        alone = note.format(rho["reference"], r["reference"])
        own.set_title(f"{name}\n{note.format(rho['predicted'], r['predicted'])}")
        own.text(
            0.03,
            0.98,
            f"Reference alone:\n{alone}",
            va="top",
            fontsize=6,
            color="#555555",
            transform=own.transAxes,
        )
    figure.supxlabel("Truth, log(1 + counts per 10,000)", fontsize=7)
    figure.supylabel("Reconstruction", fontsize=7)
    return figure, profiles
