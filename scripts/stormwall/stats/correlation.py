"""Spearman's correlation, optionally partial."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy import special

# Up to here every order can be tried. The t approximation would give p = 0 to four patients in a row.
LARGEST_EXACT = 8


def correlation_p(rho: float, n: int, covariates: int = 0) -> float:
    """Two-sided, from the t distribution."""
    return float(special.betainc((n - 2 - covariates) / 2, 0.5, max(1 - rho**2, 0)))


def spearman(table: pd.DataFrame, x: str, y: str, covariate: str | None = None) -> dict:
    """n, rho and p over the complete rows, or the `reason` that there are none."""
    columns = [x, y, covariate] if covariate else [x, y]
    ranks = table.reindex(columns=columns).astype(float).dropna().rank().to_numpy()
    n, covariates = len(ranks), len(columns) - 2
    result = {"x": x, "y": y, "covariate": covariate, "n": n, "rho": np.nan, "p": np.nan, "reason": ""}
    if n < 3 + covariates:
        return result | {"reason": f"needs {3 + covariates} patients with these values, and has {n}"}
    design = np.column_stack([np.ones(n), ranks[:, 2:]])
    residuals = ranks[:, :2] - design @ np.linalg.lstsq(design, ranks[:, :2], rcond=None)[0]
    if (norms := np.linalg.norm(residuals, axis=0)).min() < 1e-8:
        return result | {"reason": "a variable is constant" + (", given the covariate" if covariate else "")}
    a, b = (residuals / norms).T
    rho = float(np.clip(a @ b, -1, 1))
    if n <= LARGEST_EXACT:
        return result | {
            "rho": rho,
            "p": np.mean(np.abs(np.array(list(permutations(a))) @ b) >= abs(rho) - 1e-9),
        }
    return result | {"rho": rho, "p": correlation_p(rho, n, covariates)}
