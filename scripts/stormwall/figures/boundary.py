"""Cottrazm Fig. 2, and the evidence behind each boundary call."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import stats
from scipy.spatial import KDTree

from stormwall.errors import NotAvailable
from stormwall.figures.maps import scale_bar
from stormwall.figures.palette import LOCATION_COLORS
from stormwall.figures.panel import Panel
from stormwall.figures.style import colors_for, new_figure
from stormwall.io.tables import read_result

_COLUMNS = 4


def _read(paths: Sequence[str], samples: Sequence[str]) -> pd.DataFrame:
    tables = [read_result(path).assign(sample=name) for path, name in zip(paths, samples, strict=True)]
    return pd.concat(tables, ignore_index=True)


def _grid(table: pd.DataFrame, width_mm: float = 48) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """One titled axes for each sample's rows."""
    parts = list(table.groupby("sample", sort=False))
    columns = min(len(parts), _COLUMNS)
    rows = -(-len(parts) // columns)
    figure, axes = new_figure(width_mm * columns + 12, 50 * rows, rows, columns, squeeze=False)
    for unused in axes.flat[len(parts) :]:
        unused.remove()
    for ax, (name, _) in zip(axes.flat, parts, strict=False):
        ax.set_title(name)
    return figure, zip(axes.flat, (part for _, part in parts), strict=False)


def _frame(ax: Axes, xy: np.ndarray) -> None:
    margin = 0.07 * np.ptp(xy, axis=0).max()
    (left, top), (right, bottom) = xy.min(axis=0) - margin, xy.max(axis=0) + margin
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    scale_bar(ax)


def _discs(ax: Axes, xy: np.ndarray, shown: Any = slice(None), fill: float = 0.95, **style: Any) -> Any:
    """Spots at their true spacing, whatever the size of the axes."""
    size = fill * np.median(KDTree(xy).query(xy, 2)[0][:, 1])
    discs = EllipseCollection(
        size, size, 0, units="xy", offsets=xy[shown], offset_transform=ax.transData, rasterized=True, **style
    )
    _frame(ax, xy)
    return ax.add_collection(discs)


def _location_map(ax: Axes, spots: pd.DataFrame) -> None:
    _discs(ax, spots[["x", "y"]].to_numpy(), facecolors=spots["location"].map(LOCATION_COLORS).tolist())


def _score_map(ax: Axes, spots: pd.DataFrame, column: str, label: str) -> None:
    values = spots[column].to_numpy(float)
    limits = np.percentile(np.nan_to_num(values), [1, 99])
    discs = _discs(ax, spots[["x", "y"]].to_numpy(), array=values, cmap="viridis", clim=tuple(limits))
    ax.figure.colorbar(discs, ax=ax, shrink=0.55, aspect=15, label=label)


def _location_legend(figure: Figure) -> None:
    handles = [Line2D([], [], marker="o", linestyle="", color=color) for color in LOCATION_COLORS.values()]
    figure.legend(handles, list(LOCATION_COLORS), loc="outside right center", handletextpad=0)


def _boxes(table: pd.DataFrame, column: str, label: str) -> Panel:
    """Boxes by location, with the two-sided rank-sum p of each against the next."""
    figure, cells = _grid(table, 42)
    rows = []
    for ax, spots in cells:
        values = [spots.loc[spots["location"] == name, column].dropna() for name in LOCATION_COLORS]
        for place, (name, own) in enumerate(zip(LOCATION_COLORS, values, strict=True)):
            p = np.nan
            if len(own):
                style = {"boxprops": {"facecolor": LOCATION_COLORS[name]}, "medianprops": {"color": "black"}}
                ax.boxplot(own, positions=[place], widths=0.6, patch_artist=True, showfliers=False, **style)
            if place < 2 and len(own) and len(values[place + 1]):
                p = stats.mannwhitneyu(own, values[place + 1]).pvalue
                text = f"p = {p:.1g}" if p > 1e-99 else "p < 1e-99"
                ax.text(
                    place + 0.5,
                    0.96 - 0.07 * place,
                    text,
                    transform=ax.get_xaxis_transform(),
                    ha="center",
                    fontsize=5.5,
                )
            rows.append((spots["sample"].iloc[0], name, len(own), *own.quantile([0.25, 0.5, 0.75]), p))
        ticks = [f"{name}\n{len(own)}" for name, own in zip(LOCATION_COLORS, values, strict=True)]
        ax.set(xticks=range(3), xticklabels=ticks, xlim=(-0.6, 2.6), ylabel=label)
        ax.margins(y=0.22)
    return figure, pd.DataFrame(rows, columns=["sample", "location", "spots", "q1", "median", "q3", "p_next"])


def cottrazm_2a(locations: Sequence[str], samples: Sequence[str]) -> Panel:
    table = _read(locations, samples)
    figure, cells = _grid(table)
    for ax, spots in cells:
        _location_map(ax, spots)
    _location_legend(figure)
    return figure, table[["sample", "barcode", "x", "y", "location"]]


def cottrazm_2b(locations: Sequence[str], samples: Sequence[str]) -> Panel:
    return _boxes(_read(locations, samples), "cnv_score", "CNV score")


def _with_signature(locations: Sequence[str], samples: Sequence[str]) -> pd.DataFrame:
    table = _read(locations, samples).dropna(subset="signature_score")
    if table.empty:
        raise NotAvailable("no gene of `boundary.signature` was measured")
    return table


def cottrazm_2c(locations: Sequence[str], samples: Sequence[str]) -> Panel:
    table = _with_signature(locations, samples)
    figure, cells = _grid(table, 60)
    for ax, spots in cells:
        _score_map(ax, spots, "signature_score", "Tumour signature")
    return figure, table[["sample", "barcode", "x", "y", "signature_score"]]


def cottrazm_2d(locations: Sequence[str], samples: Sequence[str]) -> Panel:
    return _boxes(_with_signature(locations, samples), "signature_score", "Tumour signature")


def _draw_outline(ax: Axes, vertices: pd.DataFrame, spots: pd.DataFrame) -> None:
    for _, curve in vertices[vertices["sample"] == spots["sample"].iloc[0]].groupby("curve"):
        ax.plot(curve["x"], curve["y"], color="black", linewidth=0.8)


def cottrazm_2e(
    locations: Sequence[str], outlines: Sequence[str], images: Sequence[str], samples: Sequence[str]
) -> Panel:
    """The H&E with the outline if there is one, and the Bdy spots, which show a misplaced image at once."""
    table, vertices = _read(locations, samples), _read(outlines, samples)
    figure, cells = _grid(table, 60)
    for (ax, spots), path in zip(cells, images, strict=True):
        with np.load(path) as image:
            ax.imshow(image["thumbnail"], extent=(0, *image["size_um"], 0))
        _draw_outline(ax, vertices, spots)
        xy, is_boundary = spots[["image_x", "image_y"]].to_numpy(), (spots["location"] == "Bdy").to_numpy()
        _discs(
            ax, xy, is_boundary, 0.55, facecolors=LOCATION_COLORS["Bdy"], edgecolors="white", linewidths=0.4
        )
    return figure, table.loc[table["location"] == "Bdy", ["sample", "barcode", "image_x", "image_y"]]


def cottrazm_2f(
    locations: Sequence[str], outlines: Sequence[str], samples: Sequence[str], segments: bool = False
) -> Panel:
    table, vertices = _read(locations, samples), _read(outlines, samples)
    figure, cells = _grid(table, 55)
    ends = ["image_x", "image_y", "outline_x", "outline_y"]
    for ax, spots in cells:
        xy, is_boundary = spots[ends[:2]].to_numpy(), (spots["location"] == "Bdy").to_numpy()
        colors = np.where(is_boundary, LOCATION_COLORS["Bdy"], "#E8E8E8")
        _discs(ax, xy, fill=0.4 if segments else 0.8, facecolors=colors)
        _draw_outline(ax, vertices, spots)
        if segments:
            lines = spots.loc[is_boundary, ends].to_numpy().reshape(-1, 2, 2)
            ax.add_collection(LineCollection(lines, colors=LOCATION_COLORS["Mal"], linewidths=0.7))
    return figure, table.loc[table["location"] == "Bdy", ["sample", "barcode", *ends, "outline_distance"]]


def cottrazm_2h(calls: str) -> Panel:
    table = read_result(calls).dropna(subset="outline_agreement")[
        ["sample", "Bdy_spots", "outline_agreement"]
    ]
    if table.empty:
        raise NotAvailable("no section with an outline has a boundary")
    figure, ax = new_figure(30 + 12 * len(table), 55)
    bars = ax.bar(table["sample"], 100 * table["outline_agreement"], 0.6, color=LOCATION_COLORS["Bdy"])
    ax.bar_label(bars, fmt="%.1f")
    ax.set(
        ylabel="Bdy spots within one spot\nof the outline (%)", ylim=(0, 108), xlim=(-0.7, len(table) - 0.3)
    )
    ax.tick_params("x", rotation=45)
    return figure, table


def boundary_evidence(
    locations: Sequence[str], profiles: Sequence[str], calls: Sequence[str], samples: Sequence[str]
) -> Panel:
    """Per section: clusters, the reference and core, the CNV score, and each group's copy number."""
    spots, windows, table = _read(locations, samples), _read(profiles, samples), _read(calls, samples)
    figure, axes = new_figure(
        240, 48 * len(samples), len(samples), 5, squeeze=False, width_ratios=[1, 1, 1, 1, 2]
    )
    for row, (name, own), call in zip(
        axes, spots.groupby("sample", sort=False), table.itertuples(), strict=True
    ):
        colors = own["cluster"].map(colors_for(own["cluster"])).tolist()
        row[0].scatter(own["umap_1"], own["umap_2"], c=colors, s=1.5, linewidths=0, rasterized=True)
        row[0].set(xticks=[], yticks=[], xlabel="UMAP", title=f"{name}: {call.status}, {call.confidence}")
        for cluster, (x, y) in own.groupby("cluster")[["umap_1", "umap_2"]].median().iterrows():
            row[0].text(x, y, cluster, ha="center", va="center", fontsize=5.5)
        xy = own[["x", "y"]].to_numpy()
        _discs(row[1], xy, facecolors=colors)
        roles = [own["role"] == "core", own["role"] == "reference"]
        _discs(row[2], xy, facecolors=np.select(roles, [LOCATION_COLORS["Mal"], "#009E73"], "#DDDDDD"))
        row[1].set_title("Clusters")
        row[2].set_title("Core (red),\nreference (green)")
        _score_map(row[3], own, "cnv_score", "")
        row[3].set_title("CNV score")
        _genome_heatmap(row[4], windows[windows["sample"] == name])
    return figure, table


def _genome_heatmap(ax: Axes, windows: pd.DataFrame) -> None:
    groups = windows.drop_duplicates("cnv_group")
    values = windows["log2_ratio"].to_numpy().reshape(len(groups), -1)
    chromosome = windows["chromosome"].to_numpy()[: values.shape[1]]
    image = ax.imshow(values, cmap="RdBu_r", vmin=-0.6, vmax=0.6, aspect="auto", interpolation="none")
    names, first, size = np.unique(chromosome, return_index=True, return_counts=True)
    ax.vlines(first[1:] - 0.5, -0.5, len(groups) - 0.5, color="black", linewidth=0.3)
    wide = size > 0.03 * len(chromosome)
    ax.set_xticks((first + size / 2 - 0.5)[wide], names[wide], fontsize=5)
    ax.set_yticks(range(len(groups)), [f"{row.cnv_group} ({row.spots})" for row in groups.itertuples()])
    ax.set_xlabel("Chromosome")
    ax.figure.colorbar(image, ax=ax, shrink=0.55, aspect=15, label="log2 ratio")
