"""Bring pixels to another resolution."""

import numpy as np
import PIL.Image

NEARLY_WHOLE = 0.03


def resample(
    pixels: np.ndarray, corner: np.ndarray, extent: np.ndarray, size: tuple[int, int], window: int = 1
) -> np.ndarray:
    """The box of `pixels` at `corner` with this `extent`, as an image of `size`. All are x before y.

    If the result is to be cut into squares of `window` pixels, any skipped rows fall between them.
    """
    ratios = extent / size
    factor = max(1, round(ratios[0]))
    error = np.abs(ratios / factor - 1).max()
    if error < NEARLY_WHOLE:
        # Scanners are nearly always this close to a whole factor. Skipping or repeating the odd row and
        # column is several times quicker than interpolating, and blurs nothing.
        if factor > 1:
            pixels = np.asarray(PIL.Image.fromarray(pixels).reduce(factor))
        # A window that is copied whole must still cover its field, to within a pixel.
        run = window if error * window < 1 else 1
        for axis in (0, 1):
            whole, within = np.divmod(np.arange(size[axis]), run)
            starts = (corner[axis] + (whole * run + 0.5) * ratios[axis]) / factor
            pixels = _take_runs(
                pixels, (starts.astype(int) + within).clip(max=pixels.shape[1 - axis] - 1), 1 - axis
            )
        return pixels
    # Hamming shrinks nearly as a coarser scanner would, by averaging over each new pixel's area.
    method = PIL.Image.Resampling.HAMMING if ratios[0] > 1 else PIL.Image.Resampling.BILINEAR
    box = (*corner, *np.minimum(corner + extent, pixels.shape[1::-1]))
    return np.asarray(PIL.Image.fromarray(pixels).resize(size, method, box))


def _take_runs(pixels: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    """`np.take`, copying each run of consecutive indices at once."""
    runs = np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)
    parts = [pixels[(slice(None),) * axis + (slice(run[0], run[-1] + 1),)] for run in runs]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
