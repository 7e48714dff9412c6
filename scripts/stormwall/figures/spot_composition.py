"""The cell types of each spot (Cottrazm Fig. 4a and b)."""

import numpy as np
import pandas as pd

from stormwall.figures.palette import LOCATION_COLORS
from stormwall.figures.panel import Panel
from stormwall.figures.spot_marks import add_legend, draw_pies, draw_section, grid, one_section
from stormwall.figures.style import colors_for, new_figure
from stormwall.io.tables import read_result


def _section(
    proportions: list[str], locations: list[str], samples: list[str], sample: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    places = [read_result(path).assign(sample=name) for name, path in zip(samples, locations, strict=True)]
    spots = one_section(pd.concat(places), sample).set_index("barcode")[["sample", "location", "x", "y"]]
    fractions = read_result(proportions[samples.index(spots["sample"].iloc[0])]).set_index("barcode")
    return spots, fractions.loc[spots.index]


def cottrazm_4a(
    proportions: list[str], locations: list[str], samples: list[str], sample: str | None
) -> Panel:
    spots, fractions = _section(proportions, locations, samples, sample)
    views = {spots["sample"].iloc[0]: spots} | {
        f"{name} spots": spots[spots["location"] == name]
        for name in LOCATION_COLORS
        if name in set(spots["location"])
    }
    figure, axes = grid(len(views), 85, 80, columns=2)
    colors = colors_for(fractions.columns)
    for own, (title, shown) in zip(axes, views.items(), strict=True):
        draw_pies(own, shown, fractions.loc[shown.index], colors, draw_section(own, spots))
        own.set_title(title)
    add_legend(figure, colors)
    return figure, spots.join(fractions, rsuffix="_type").reset_index()


def cottrazm_4b(
    proportions: list[str], locations: list[str], samples: list[str], sample: str | None
) -> Panel:
    spots, fractions = _section(proportions, locations, samples, sample)
    regions = [name for name in LOCATION_COLORS if name in set(spots["location"])]
    figure, axes = new_figure(180, 55, 1, len(regions), sharey=True, squeeze=False)
    colors = colors_for(fractions.columns)
    for own, region in zip(axes.flat, regions, strict=True):
        bars = fractions.loc[spots["location"] == region, list(colors)]
        leading = bars.mean().nlargest(len(colors)).index
        bars = bars.iloc[np.lexsort((-bars.max(axis=1), bars[leading].to_numpy().argmax(axis=1)))]
        heights = np.vstack([bars, bars.tail(1)]).T
        own.stackplot(
            range(len(bars) + 1), heights, colors=colors.values(), step="post", linewidth=0, rasterized=True
        )
        own.set(xlim=(0, len(bars)), ylim=(0, 1), xticks=[], title=region, xlabel=f"{len(bars):,} spots")
    axes[0, 0].set_ylabel(f"Share of RNA in {spots['sample'].iloc[0]}")
    add_legend(figure, colors)
    return figure, spots.join(fractions, rsuffix="_type").reset_index()
