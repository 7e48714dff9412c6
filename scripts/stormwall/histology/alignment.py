"""Where a section's cells lie on its H&E image."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stormwall.errors import InputError, about
from stormwall.io.tables import read_table

XENIUM_PIXEL_UM = 0.2125
MAX_STRETCH = 1.25
MAX_LANDMARK_ERROR_UM = 30.0
EXPLORER_COLUMNS = ("fixedX", "fixedY", "alignmentX", "alignmentY")
PLAIN_COLUMNS = ("x", "y", "he_x", "he_y")


@dataclass(frozen=True)
class Alignment:
    matrix: np.ndarray
    """2 x 3, from the section's µm to H&E pixels."""
    landmark_error_um: float = np.nan

    def pixels(self, xy: np.ndarray) -> np.ndarray:
        return xy @ self.matrix[:, :2].T + self.matrix[:, 2]

    @property
    def microns_per_pixel(self) -> float:
        return float(abs(np.linalg.det(self.matrix[:, :2])) ** -0.5)


def xenium_pixel_size(section: str | Path) -> float:
    """The size of a morphology pixel, in which Xenium Explorer gives its alignments."""
    run = Path(section) / "experiment.xenium"
    return (
        json.loads(run.read_text()).get("pixel_size", XENIUM_PIXEL_UM) if run.is_file() else XENIUM_PIXEL_UM
    )


def read_alignment(path: str | Path, pixel_size: float = XENIUM_PIXEL_UM) -> Alignment:
    """Read Xenium Explorer's 3 x 3 matrix or keypoints, or landmarks `x, y` (µm), `he_x, he_y` (pixels)."""
    try:
        matrix = np.loadtxt(path, delimiter=",", ndmin=2, encoding="utf-8-sig")
    except (OSError, ValueError):
        table = read_table(path, numeric=(*EXPLORER_COLUMNS, *PLAIN_COLUMNS))
        with about(str(path)):
            for columns, unit in ((EXPLORER_COLUMNS, pixel_size), (PLAIN_COLUMNS, 1.0)):
                if set(columns) <= set(table.columns):
                    points = table[list(columns)].to_numpy()
                    return fit_landmarks(points[:, :2] * unit, points[:, 2:])
            raise InputError(
                "an alignment is a comma-separated 3 x 3 matrix, or a table of landmarks with the columns "
                f"{', '.join(PLAIN_COLUMNS)} or {', '.join(EXPLORER_COLUMNS)}"
            ) from None
    with about(str(path)):
        if matrix.shape != (3, 3) or not np.allclose(matrix[2], [0, 0, 1], atol=1e-6):
            raise InputError("an alignment matrix has three rows of three numbers, the last being 0,0,1")
        _refuse_distortion(matrix)
    # Explorer's matrix goes the other way, from H&E pixels to morphology pixels.
    return Alignment((np.linalg.inv(matrix) @ np.diag([1 / pixel_size, 1 / pixel_size, 1]))[:2])


def fit_landmarks(microns: np.ndarray, pixels: np.ndarray) -> Alignment:
    """The least-squares affine map, which may turn and mirror."""
    if not (np.isfinite(microns).all() and np.isfinite(pixels).all()):
        raise InputError("a landmark lacks a coordinate")
    if len(microns) < 3 or np.linalg.cond(microns - microns.mean(axis=0)) > 100:
        raise InputError("at least three landmarks are needed, and they must not lie on one line")
    fit = Alignment(np.linalg.lstsq(np.column_stack([microns, np.ones(len(microns))]), pixels)[0].T)
    _refuse_distortion(fit.matrix)
    errors = np.linalg.norm(fit.pixels(microns) - pixels, axis=1) * fit.microns_per_pixel
    if (typical := float(np.sqrt(np.mean(errors**2)))) > MAX_LANDMARK_ERROR_UM:
        raise InputError(f"the landmarks disagree by {typical:.0f} µm; pair {errors.argmax() + 1} fits worst")
    return Alignment(fit.matrix, typical)


def _refuse_distortion(matrix: np.ndarray) -> None:
    if not np.isfinite(matrix).all() or not np.linalg.cond(matrix[:2, :2]) < MAX_STRETCH:
        raise InputError("the alignment stretches the tissue far more in one direction than in the other")
