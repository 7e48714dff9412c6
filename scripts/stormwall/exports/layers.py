"""The labellings of one section, with their colours: what the exports hold and the report's map shows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stormwall.figures.palette import BARRIER_COLORS, LOCATION_COLORS, colors_for, natural_order
from stormwall.io.files import PathLike
from stormwall.io.labels import UNLABELLED
from stormwall.io.tables import read_result

EFFECTOR_COLOR = "#009E4F"
UNLABELLED_COLOR = "#D9D9D9"


@dataclass(frozen=True)
class Layer:
    """One label per cell or spot, and a colour for each category."""

    labels: pd.Categorical
    colors: list[str]

    @classmethod
    def of(cls, labels: pd.Series, colors: Mapping[str, str] | None = None) -> "Layer":
        """Labels that `colors` names come first, in its order. A missing label becomes `unassigned`."""
        codes, values = pd.factorize(labels, use_na_sentinel=False)
        text = [UNLABELLED if pd.isna(value) else str(value) for value in values]
        present = natural_order(text)
        known = dict(colors or {})
        names = [name for name in known if name in present] + [name for name in present if name not in known]
        palette = label_colors(present) | known
        return cls(pd.Categorical(text, names)[codes], [palette[name] for name in names])

    @property
    def names(self) -> list[str]:
        return list(self.labels.categories)


def label_colors(labels: list[str]) -> dict[str, str]:
    return colors_for(label for label in labels if label != UNLABELLED) | {UNLABELLED: UNLABELLED_COLOR}


def cohort_colors(motifs: PathLike, domains: PathLike, composition: PathLike) -> dict[str, dict[str, str]]:
    """Colours by layer and label, the same in every section."""
    listed = read_result(motifs)
    return {
        "motif": dict(zip(listed["motif"], listed["color"], strict=True)),
        "domain": label_colors(read_result(domains)["domain"].tolist()),
        "cell_type": label_colors(read_result(composition)["cell_type"].dropna().tolist()),
    }


def cell_layers(
    cells: pd.DataFrame,
    cell_types: pd.DataFrame,
    barrier: pd.DataFrame | None,
    colors: Mapping[str, Mapping[str, str]],
) -> dict[str, Layer]:
    """The layers that say something, from a section's three per-cell tables. Motifs are always there."""
    layers = {"motif": Layer.of(cells["motif"], colors["motif"])}
    for name, labels in {"domain": cells["domain"], "cell_type": cell_types["cell_type"]}.items():
        if (labels.notna() & (labels != UNLABELLED)).any():
            layers[name] = Layer.of(labels, colors[name])
    if barrier is not None and "layer" in barrier and (barrier["layer"].dropna() != "other").any():
        parts = barrier["layer"].astype(object).mask(barrier["effector"], "effector")
        layers["barrier"] = Layer.of(parts, {**BARRIER_COLORS, "effector": EFFECTOR_COLOR})
    return layers


def spot_layers(locations: pd.DataFrame, proportions: pd.DataFrame | None) -> dict[str, Layer]:
    layers = {
        "location": Layer.of(locations["location"], LOCATION_COLORS),
        "cluster": Layer.of(locations["cluster"]),
    }
    if proportions is not None:
        shares = proportions.set_index("barcode").reindex(locations["barcode"]).fillna(0)
        leading = shares.idxmax(axis=1).where(shares.max(axis=1) > 0)
        layers["leading_type"] = Layer.of(leading, label_colors(list(shares.columns)))
    return layers


def rgb(color: str) -> list[int]:
    return list(bytes.fromhex(color.removeprefix("#")))


def spacing(xy: np.ndarray) -> float:
    """The median distance to the nearest neighbour, among points that have a place of their own."""
    nearest = KDTree(xy, balanced_tree=False).query(xy[:: max(len(xy) // 2000, 1)], [2])[0]
    apart = nearest[np.isfinite(nearest) & (nearest > 0)]
    return float(np.median(apart)) if len(apart) else 1.0
