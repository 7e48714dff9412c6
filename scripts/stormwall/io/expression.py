"""What a matrix holds (counts, normalised values or protein intensities), and the transform that suits it."""

import numpy as np
from scipy import sparse

from stormwall.errors import InputError

TARGET_SUM = 1e4
_LARGEST_PROTEIN_PANEL = 100
_LARGEST_LOG_VALUE = 30


def expression_kind(matrix: sparse.spmatrix | np.ndarray) -> str:
    """Judge from the values: `counts`, `normalized`, `intensities`, or `none` where there are no genes."""
    if matrix.shape[1] == 0:
        return "none"
    sample = sparse.csr_matrix(matrix[:: max(1, matrix.shape[0] // 5000)])
    sample = sample[np.isfinite(row_totals(sample))]
    values = sample.data[sample.data != 0]
    if (values < 0).any():
        return "normalized"
    few_features = matrix.shape[1] <= _LARGEST_PROTEIN_PANEL
    if (values == np.round(values)).all():
        # A camera gives whole numbers too, but large ones for nearly every marker in every cell.
        filled = len(values) > 0.9 * np.prod(sample.shape)
        return "intensities" if few_features and filled and np.median(values) > 50 else "counts"
    stored = matrix if isinstance(matrix, np.ndarray) else matrix.data
    on_log_scale = np.nanmax(stored) <= _LARGEST_LOG_VALUE
    if _equal_totals(sample) or (on_log_scale and (not few_features or _were_counts(sample.expm1()))):
        return "normalized"
    if few_features:
        return "intensities"
    raise InputError(
        "the matrix has fractions on a linear scale, with totals that differ between cells. Set "
        "`expression: counts` if they are estimated counts, or `expression: normalized` if depth is removed."
    )


def _were_counts(matrix: sparse.csr_matrix) -> bool:
    """Scaled counts are multiples of a cell's smallest, even when only some of the genes are left."""
    matrix.eliminate_zeros()
    sizes = np.diff(matrix.indptr)
    smallest = np.minimum.reduceat(matrix.data, matrix.indptr[:-1][sizes > 0])
    ratios = matrix.data / np.repeat(smallest, sizes[sizes > 0])
    return _equal_totals(matrix) or bool(np.isclose(ratios, np.round(ratios), rtol=0, atol=1e-3).mean() > 0.9)


def _equal_totals(matrix: sparse.csr_matrix) -> bool:
    totals = row_totals(matrix)
    return bool(totals[totals > 0].std() < 0.01 * totals[totals > 0].mean())


def row_totals(matrix: sparse.spmatrix) -> np.ndarray:
    return np.asarray(matrix.sum(axis=1)).ravel()


def log_normalized(matrix: sparse.spmatrix | np.ndarray, kind: str) -> sparse.csr_matrix:
    """A float32 copy on a log-like scale, with zeros still zero. Only counts are scaled per cell."""
    result = sparse.csr_matrix(matrix, dtype=np.float32, copy=True)
    values = result.data
    if not len(values):
        return result
    if kind == "counts":
        factors = TARGET_SUM / np.maximum(row_totals(result), 1e-12)
        values *= np.repeat(factors.astype(np.float32), np.diff(result.indptr))
        np.log1p(values, out=values)
    elif kind == "intensities":
        # The typical signal is the cofactor, so the instrument's unit does not matter.
        np.arcsinh(values / np.median(np.abs(values[values != 0])), out=values)
    elif values.min() >= 0 and values.max() > _LARGEST_LOG_VALUE:
        np.log1p(values, out=values)
    return result
