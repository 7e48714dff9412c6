"""Label-only tissues in which the barrier's relation to the tumour is known, to calibrate the null."""

import numpy as np
import pandas as pd

SPACING_UM = 12
PATTERNS = ("scattered", "clumps", "discs", "strands", "shell", "broken_shell")


def _waves(xy: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """A stationary, nearly Gaussian field with the given correlation length, not periodic in the section."""
    phases = xy @ rng.normal(0, 1 / length, (2, 48)) + rng.uniform(0, 2 * np.pi, 48)
    return np.cos(phases.astype(np.float32)).sum(axis=1)


def simulate_wall(
    pattern: str, cells: int = 2500, nests: int = 1, distant_effectors: bool = False, seed: int = 0
) -> pd.DataFrame:
    """Cells with x, y and a label: tumor, barrier, effector or other.

    A seed fixes the positions, the tumour and the number of barrier cells (12-25% of all), whatever the
    pattern. `shell` and `broken_shell` (a third missing) hug the tumour; the other patterns ignore it.
    Distant effectors are confined to the quarter of the stroma that is farthest from the tumour.
    """
    rng, side = np.random.default_rng(seed), SPACING_UM * np.sqrt(cells)
    xy = rng.uniform(0, side, (cells, 2))
    offsets = xy[:, None] - side * rng.uniform(*((0.4, 0.6) if nests == 1 else (0.15, 0.85)), (nests, 2))
    offset = offsets[np.arange(cells), np.linalg.norm(offsets, axis=2).argmin(axis=1)]
    distance = np.linalg.norm(offset, axis=1)
    tumor = distance < side * rng.uniform(0.15, 0.24) / np.sqrt(nests)
    n_barrier, length = int(cells * rng.uniform(0.12, 0.25)), rng.uniform(20, 70)
    allowed = ~tumor & (distance > np.quantile(distance[~tumor], 0.75) if distant_effectors else True)
    label = np.where(tumor, "tumor", "other").astype(object)
    label[rng.choice(np.flatnonzero(allowed), cells // 20, replace=False)] = "effector"

    if pattern == "scattered":
        priority = rng.random(cells)
    elif pattern == "clumps":
        priority = _waves(xy, length, rng)
    elif pattern == "strands":
        priority = np.abs(_waves(xy, 2 * length, rng))
    elif pattern == "discs":
        centres = rng.uniform(0, side, (max(round((side / length) ** 2 / 16), 3), 2))
        priority = np.linalg.norm(xy[:, None] - centres, axis=2).min(axis=1)
    else:
        turn = (np.arctan2(offset[:, 1], offset[:, 0]) / (2 * np.pi) + rng.random()) % 1
        priority = {"shell": distance, "broken_shell": np.where(turn < 1 / 3, np.inf, distance)}[pattern]
    free = np.flatnonzero(label == "other")
    label[free[np.argsort(priority[free])[:n_barrier]]] = "barrier"
    return pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "label": label})
