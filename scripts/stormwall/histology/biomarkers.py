"""Biomarkers of barrier architecture, from a slide's class map."""

import numpy as np
import pandas as pd
from scipy import ndimage

from stormwall.histology.class_map import ClassMap
from stormwall.histology.classes import BARRIER, CLASSES, IMMUNE, NO_TISSUE, TUMOR
from stormwall.survival.barcodes import is_primary_tumor

# Farther out, some barrier window lies on almost every line to the tumour.
NEAR_TUMOR_UM = 400.0
BIOMARKERS = [
    *(f"{name}_fraction" for name in CLASSES),
    *("barrier_tumor_interface", "barrier_continuity", "barrier_thickness_um"),
    *("immune_exclusion", "barrier_composite"),
]


def map_biomarkers(classes: np.ndarray, window_um: float) -> dict[str, float]:
    """All biomarkers but the composite, which needs a cohort. One that is not defined on this map is NaN."""
    counts = np.bincount(classes[classes != NO_TISSUE], minlength=len(CLASSES))
    fractions = {f"{name}_fraction": _share(n, counts.sum()) for name, n in zip(CLASSES, counts, strict=True)}
    return fractions | {
        "barrier_tumor_interface": interface(classes),
        "barrier_continuity": continuity(classes == BARRIER),
        "barrier_thickness_um": thickness(classes == BARRIER) * window_um,
        "immune_exclusion": immune_exclusion(classes, NEAR_TUMOR_UM / window_um),
    }


def _share(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else np.nan


def interface(classes: np.ndarray) -> float:
    """The share of the tumour's border with other tissue that faces barrier. Glass is no border."""
    pairs = [(classes[:-1], classes[1:]), (classes[:, :-1], classes[:, 1:])]
    facing = np.concatenate([b[a == TUMOR] for pair in pairs for a, b in (pair, pair[::-1])])
    return _share((facing == BARRIER).sum(), ((facing != TUMOR) & (facing != NO_TISSUE)).sum())


def continuity(barrier: np.ndarray) -> float:
    """The share of the barrier in its largest piece. Windows that touch at a corner are connected."""
    sizes = np.bincount(ndimage.label(barrier, np.ones((3, 3)))[0][barrier], minlength=1)
    return _share(sizes.max(), sizes.sum())


def thickness(barrier: np.ndarray) -> float:
    """The barrier's mean width in windows, along the ridge of its distance transform."""
    # At twice the resolution, the depth at the ridge is the width, whether that is odd or even.
    fine = np.pad(barrier.repeat(2, axis=0).repeat(2, axis=1), 1)
    depth = ndimage.distance_transform_edt(fine)
    widths = depth[fine & (depth == ndimage.maximum_filter(depth, 3))]
    # Weighting by width weights by area, so that stray single windows count for little.
    return _share((widths**2).sum(), widths.sum())


def immune_exclusion(classes: np.ndarray, reach: float) -> float:
    """The share of immune windows within `reach` windows of tumour that have barrier in the way.

    The way is the straight line to the nearest tumour window. 0 is free access, and 1 is walled off.
    """
    if not (classes == TUMOR).any():
        return np.nan
    distance, nearest = ndimage.distance_transform_edt(classes != TUMOR, return_indices=True)
    near = (classes == IMMUNE) & (distance <= reach)
    start, end = np.array(np.nonzero(near)), nearest[:, near]
    blocked = np.zeros(near.sum(), bool)
    # An odd number of steps, each under half a window, never lands exactly between two windows.
    for share in np.linspace(0, 1, 2 * int(reach) + 4):
        blocked |= classes[tuple(np.rint(start + share * (end - start)).astype(int))] == BARRIER
    return _share(blocked.sum(), len(blocked))


def with_composite(slides: pd.DataFrame, exclusion_sign: int = 1) -> pd.DataFrame:
    """Add the mean of barrier fraction and immune exclusion, each standardised over the slides.

    `exclusion_sign` only turns the reported exclusion score: a high composite always means walled off.
    """
    parts = slides[["barrier_fraction", "immune_exclusion"]].astype(float)
    composite = ((parts - parts.mean()) / parts.std()).mean(axis=1, skipna=False)
    return slides.assign(
        barrier_composite=composite, immune_exclusion=exclusion_sign * parts["immune_exclusion"]
    )


def slide_biomarkers(slides: pd.DataFrame, exclusion_sign: int = 1) -> pd.DataFrame:
    """Add the biomarkers to a table of slides, from the files in its `map` column."""
    slides = slides.assign(map=slides.get("map"))
    maps = ((row, ClassMap.load(path)) for row, path in slides["map"].dropna().items())
    values = {row: map_biomarkers(saved.classes, saved.window_um) for row, saved in maps}
    table = pd.DataFrame.from_dict(values, orient="index").reindex(columns=BIOMARKERS).astype(float)
    return with_composite(slides.join(table), exclusion_sign)


def patient_means(slides: pd.DataFrame) -> pd.DataFrame:
    """Average each patient's slides, leaving out any that a TCGA barcode marks as no primary tumour."""
    by_patient = slides.loc[[is_primary_tumor(name) for name in slides["slide"]]].groupby("patient")
    return pd.concat(
        [by_patient.size().rename("slides"), by_patient[BIOMARKERS].mean()], axis=1
    ).reset_index()
