"""One section's labelled patches: align, check, choose the cells and cut."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image

from stormwall.errors import InputError
from stormwall.histology.alignment import Alignment
from stormwall.histology.classes import CLASSES
from stormwall.histology.patches import alignment_overlay, cut_patches, low_power, nuclear_contrast, on_tissue
from stormwall.io.files import atomic
from stormwall.io.images import PLAUSIBLE_MICRONS_PER_PIXEL, Image

log = logging.getLogger(__name__)

MIN_NUCLEAR_CONTRAST = 0.02


@dataclass(frozen=True)
class Placement:
    """A section's cells on its image."""

    image: Image
    alignment: Alignment
    cells: pd.DataFrame
    """`cell_id`, `class` (-1 for none), `he_x`, `he_y` and `on_tissue`."""
    window_um: float
    overlay: PIL.Image.Image


def place_cells(image: Image, alignment: Alignment, cells: pd.DataFrame, window_um: float) -> Placement:
    """`cells` has `cell_id`, `x` and `y` in µm, and `class`."""
    scale = alignment.microns_per_pixel
    if not PLAUSIBLE_MICRONS_PER_PIXEL[0] <= scale <= PLAUSIBLE_MICRONS_PER_PIXEL[1]:
        raise InputError(
            f"the alignment implies {scale:.3g} µm per H&E pixel, which is not a scanner's scale"
        )
    if image.microns_per_pixel and abs(scale / image.microns_per_pixel - 1) > 0.1:
        log.warning("the alignment implies %.3g µm per pixel, the image %.3g", scale, image.microns_per_pixel)
    centers = alignment.pixels(cells[["x", "y"]].to_numpy())
    picture = low_power(image, scale)
    placed = cells[["cell_id", "class"]].assign(he_x=centers[:, 0], he_y=centers[:, 1])
    placed["on_tissue"] = on_tissue(picture, image.size, centers, window_um / scale)
    overlay = alignment_overlay(image, picture, centers, cells["class"].to_numpy(), scale)
    return Placement(image, alignment, placed, window_um, overlay)


def refuse_off_tissue(placement: Placement, min_on_tissue: float, evidence: Path) -> None:
    """Stop at a wrong alignment, and leave its overlay at `evidence`."""
    if (share := placement.cells["on_tissue"].mean()) < min_on_tissue:
        placement.overlay.save(evidence)
        raise InputError(
            f"the alignment puts only {share:.0%} of the cells on stained tissue (see {evidence}). "
            "Check that it was made for this image, at this resolution. If the image covers only part of "
            "the section, lower `histology.patches.min_on_tissue`."
        )


def write_patches(
    placement: Placement, path: str | Path, window_px: int, limit: int, seed: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Cut up to `limit` labelled cells into one .npy file. Returns its rows' cells, and a summary."""
    cells, scale = placement.cells, placement.alignment.microns_per_pixel
    usable = cells[cells["on_tissue"] & (cells["class"] >= 0)]
    if usable.empty:
        raise InputError("no cell on the H&E has a motif with a role; name the motifs under `roles.motifs`")
    chosen = usable.sample(min(limit, len(usable)), random_state=seed).sort_index().drop(columns="on_tissue")
    with atomic(path) as partial:
        pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, (len(chosen), window_px, window_px, 3))
        cut_patches(placement.image, chosen[["he_x", "he_y"]].to_numpy(), placement.window_um / scale, pixels)
        contrast = nuclear_contrast(pixels, placement.window_um)
        pixels.flush()
    if contrast < MIN_NUCLEAR_CONTRAST:
        log.warning("cells lie on tissue but not on nuclei (contrast %.3f): look at the overlay", contrast)
    counts = np.bincount(chosen["class"], minlength=len(CLASSES))
    return chosen, {
        "cells": len(cells),
        "on_tissue": cells["on_tissue"].mean(),
        "without_class": (cells["class"] < 0).mean(),
        "microns_per_pixel": scale,
        "landmark_error_um": placement.alignment.landmark_error_um,
        "nuclear_contrast": contrast,
        "on_nuclei": contrast >= MIN_NUCLEAR_CONTRAST,
        **{f"{name}_patches": count for name, count in zip(CLASSES, counts, strict=True)},
    }
