"""STORM's Figs 1D and 1E, each beside the spatial coherence that its own measure ignores."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stormwall.errors import NotAvailable
from stormwall.figures.panel import Panel
from stormwall.figures.style import PALETTE, new_figure
from stormwall.io.tables import read_result

NAMES = {
    "pca": "PCA, no graph",
    "smoothed_pca": "Smoothed PCA",
    "banksy": "BANKSY",
    "cellcharter": "CellCharter",
    "graphst": "GraphST",
    "spagcn": "SpaGCN",
    "spaceflow": "SpaceFlow",
    "stagate": "STAGATE",
}
_COLORS = {"stormwall": PALETTE[0], "pca": "#BBBBBB", "smoothed_pca": "#BBBBBB"}
_AXIS_LABELS = {
    "signature_r2": "Signature R²",
    "recurrence_auc": "Recurrence AUC",
    "motif_coherence": "Spatial coherence",
}


def storm_1d(scores: str, tests: str, methods: str) -> Panel:
    return _panel("signature_r2", "no marker set has a gene on the panel", scores, tests, methods)


def storm_1e(scores: str, tests: str, methods: str) -> Panel:
    reason = "recurrence needs two patients who share a motif of at least `compare.min_cells` cells"
    return _panel("recurrence_auc", reason, scores, tests, methods)


def _panel(metric: str, reason: str, *paths: str) -> Panel:
    scores, tests, methods = (read_result(path, ["method"]) for path in paths)
    if metric not in set(scores["metric"]):
        raise NotAvailable(reason)
    scores = scores[scores["metric"].isin([metric, "motif_coherence"])]
    methods = methods.sort_values(metric, ascending=False, kind="stable").set_index("method")
    figure, axes = new_figure(120, 18 + 6.5 * len(methods), 1, 2, sharey=True, width_ratios=[3, 2])
    for ax, name in zip(axes, (metric, "motif_coherence"), strict=True):
        p_values = tests[tests["metric"] == name].set_index("method")["p_holm"].dropna()
        _draw_bars(ax, scores[scores["metric"] == name], methods.index, p_values)
        ax.set_xlabel(_AXIS_LABELS[name])
    labels = [NAMES.get(method, method) for method in methods.index]
    if metric == "signature_r2":
        # R² rises with the number of dimensions, so the reader needs it.
        labels = [
            f"{label} ({size:.0f}-D)" for label, size in zip(labels, methods["dimensions"], strict=True)
        ]
    else:
        rows = np.arange(len(methods))
        axes[0].vlines(methods["recurrence_null"], rows - 0.35, rows + 0.35, colors="white", linewidths=1.2)
        axes[0].set_xlabel("Recurrence AUC (white line: deranged labels)")
    axes[0].set_yticks(range(len(methods)), labels)
    axes[0].invert_yaxis()
    return figure, scores.merge(tests, how="left", on=["metric", "method"])


def _draw_bars(ax: Axes, scores: pd.DataFrame, methods: pd.Index, p_values: pd.Series) -> None:
    for row, method in enumerate(methods):
        values = scores.loc[scores["method"] == method, "value"]
        if values.empty:
            continue
        error = values.sem() if len(values) > 1 else None
        color = _COLORS.get(method, PALETTE[1])
        ax.barh(row, values.mean(), 0.7, xerr=error, color=color, error_kw={"linewidth": 0.8})
        offsets = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        ax.scatter(values, row + offsets, s=3, color="#222222", linewidths=0, zorder=3, clip_on=False)
        if method in p_values:
            ax.text(
                1.03, row, f"{p_values[method]:.2g}", transform=ax.get_yaxis_transform(), va="center", size=6
            )
    if len(p_values):
        ax.text(1.03, 1, "Holm P", transform=ax.transAxes, va="bottom", size=6)
