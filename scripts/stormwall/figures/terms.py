"""Bubble plots of over-represented gene sets."""

import re
import textwrap

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from stormwall.atlas.role_table import Roles
from stormwall.errors import NotAvailable
from stormwall.figures.cohort_marks import panel_grid, read_shown, size_legend
from stormwall.figures.panel import Panel

TERMS = 10
MOST_LISTS = 6


def _readable(term: str) -> str:
    text = re.sub(r"^GOBP_| \(GO:\d+\)$", "", term).replace("_", " ")
    if text.isupper():
        text = re.sub(r"\b[tb](?= cell)", lambda letter: letter[0].upper(), text.capitalize())
    return textwrap.shorten(text, 52, placeholder="…")


def _bubbles(table: pd.DataFrame, key: str, titles: dict[str, str]) -> Panel:
    shown = [name for name in titles if (table[key] == name).any()][:MOST_LISTS]
    if not shown:
        raise NotAvailable(f"no gene set holds a marker of {', '.join(titles)}")
    table = table[table[key].isin(shown)].groupby(key).head(TERMS)
    figure, grid = panel_grid(len(shown), 2, 98, 48 + 12 / -(-len(shown) // 2))
    norm, most = (
        Normalize(0, max(2, -np.log10(table["q"].clip(lower=1e-300).min()))),
        int(table["overlap"].max()),
    )
    for axes, name in zip(grid, shown, strict=True):
        rows = table[table[key] == name]
        strength, outline = (
            -np.log10(rows["q"].clip(lower=1e-300)),
            np.where(rows["q"] <= 0.05, "black", "none"),
        )
        dots = axes.scatter(
            rows["fold_enrichment"],
            range(len(rows)),
            70 * rows["overlap"] / most,
            strength,
            norm=norm,
            edgecolors=outline,
            linewidths=0.8,
        )
        axes.set_yticks(range(len(rows)), map(_readable, rows["term"]), fontsize=6)
        axes.set(
            title=titles[name],
            xlabel="Fold enrichment on the panel",
            ylim=(len(rows) - 0.3, -0.7),
            xlim=(0, 1.15 * rows["fold_enrichment"].max()),
        )
    figure.colorbar(
        dots, ax=grid, label="−log₁₀ q (ringed: q ≤ 0.05)", shrink=0.8, aspect=15 * -(-len(shown) // 2)
    )
    size_legend(figure, grid[0], {str(n): 70 * n / most for n in sorted({1, -(-most // 2), most})}, "Genes")
    return figure, table


def storm_2h(go: str, roles: list[str]) -> Panel:
    table, known = read_shown(go, "q"), Roles.read(*roles)
    titles = {
        motif: f"{motif} ({role})" for role in ("effector", "immune") for motif in known.labels_if_any(role)
    }
    if not titles:
        raise NotAvailable("no motif has the immune or the effector role")
    return _bubbles(table, "motif", titles)


def storm_3a(go: str, roles: list[str]) -> Panel:
    return _bubbles(
        read_shown(go, "q"),
        "motif",
        {motif: f"{motif} (barrier)" for motif in Roles.read(*roles).labels("barrier")},
    )


def storm_4a(go: str) -> Panel:
    table = read_shown(go, "q")
    return _bubbles(
        table, "signature", {name: name.replace("_over_", " over ") for name in table["signature"]}
    )
