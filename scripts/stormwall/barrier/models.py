"""Linear mixed models of the tiles' access metrics on their boundary coverage."""

import warnings

import numpy as np
import pandas as pd
from scipy import special

from stormwall.errors import NotAvailable
from stormwall.stats.multiple import benjamini_hochberg

OUTCOMES = ("cross_fraction", "detour_mean", "detour_median")
PREDICTOR = "boundary_coverage"
COLUMNS = ["outcome", "predictor", "beta", "se", "p", "q", "intercept", "tiles", "groups", "model", "reason"]
FEWEST_TILES = 4


def _ordinary(y: np.ndarray, design: np.ndarray) -> dict:
    coefficients = np.linalg.lstsq(design, y, rcond=None)[0]
    variance = np.sum((y - design @ coefficients) ** 2) / (len(y) - 2)
    if variance < 1e-20:
        raise NotAvailable("the line fits exactly, which leaves no error to test it against")
    se = np.sqrt(variance * np.linalg.inv(design.T @ design)[1, 1])
    p = 2 * special.stdtr(len(y) - 2, -abs(coefficients[1]) / se)
    return {"intercept": coefficients[0], "beta": coefficients[1], "se": se, "p": p}


def _mixed(y: np.ndarray, design: np.ndarray, groups: np.ndarray, nested: np.ndarray | None) -> dict:
    """Random intercepts by REML, with a Wald test."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    members = [groups == group for group in np.unique(groups)]
    components = None
    if nested is not None:
        dummies = [pd.get_dummies(nested[rows], dtype=float) for rows in members]
        components = VCSpec(
            ["sample"], [[list(d.columns) for d in dummies]], [[d.to_numpy() for d in dummies]]
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of zero is an estimate like any other
        try:
            # Gradient methods stall when a variance is near zero; Powell's does not.
            fit = MixedLM(y, design, groups, np.ones((len(y), 1)), components).fit(
                method="powell", ftol=1e-10, xtol=1e-7
            )
        except (np.linalg.LinAlgError, ValueError) as error:
            raise NotAvailable(f"the model could not be fitted ({error})") from error
    if not fit.converged or not fit.scale > 1e-12 * y.var():
        raise NotAvailable("the model did not converge")
    # Given the variances, as in lme4. statsmodels' own error is undefined when one of them is zero.
    information = np.zeros((2, 2))
    for rows in members:
        covariance = fit.scale * np.eye(rows.sum()) + fit.cov_re[0, 0]
        if nested is not None:
            covariance += fit.vcomp[0] * (nested[rows, None] == nested[rows])
        information += design[rows].T @ np.linalg.solve(covariance, design[rows])
    (intercept, beta), se = fit.fe_params, np.sqrt(np.linalg.inv(information)[1, 1])
    return {"intercept": intercept, "beta": beta, "se": se, "p": 2 * special.ndtr(-abs(beta) / se)}


def fit_tiles(tiles: pd.DataFrame, outcome: str, group_by: str = "patient") -> dict:
    """One model, with as many levels of grouping as the tiles can tell apart."""
    if len(tiles) < FEWEST_TILES:
        raise NotAvailable(f"{len(tiles)} tiles have both values, and {FEWEST_TILES} are needed")
    y, x = tiles[outcome].to_numpy(float), tiles[PREDICTOR].to_numpy(float)
    if min(np.ptp(x), np.ptp(y)) < 1e-12:
        raise NotAvailable("the outcome or the coverage is the same in every tile")
    design = np.column_stack([np.ones(len(x)), x])
    groups, samples = (pd.factorize(tiles[key], sort=True)[0] for key in (group_by, "sample"))
    if groups.max() == 0:
        groups, group_by = samples, "sample"
    n_groups, n_samples = int(groups.max() + 1), int(samples.max() + 1)
    if n_groups in (1, len(tiles)):
        why = "one section" if n_groups == 1 else f"one tile per {group_by}"
        return _ordinary(y, design) | {"groups": n_groups, "model": f"least squares ({why})"}
    nested = samples if n_groups < n_samples < len(tiles) else None
    levels = group_by if nested is None else f"{group_by} and sample"
    return _mixed(y, design, groups, nested) | {"groups": n_groups, "model": f"random intercept by {levels}"}


def modelled_tiles(tiles: pd.DataFrame, min_support: int) -> pd.DataFrame:
    """The tiles whose outcome and predictor each rest on enough cells."""
    enough = (tiles[["effectors", "boundary_cells"]] >= min_support).all(axis=1)
    return tiles[enough].dropna(subset=[PREDICTOR, *OUTCOMES])


def tile_models(tiles: pd.DataFrame, group_by: str, min_support: int) -> pd.DataFrame:
    tiles, rows = modelled_tiles(tiles, min_support), []
    for outcome in OUTCOMES:
        row = {"outcome": outcome, "predictor": PREDICTOR, "tiles": len(tiles)}
        try:
            rows.append(row | fit_tiles(tiles, outcome, group_by))
        except NotAvailable as reason:
            rows.append(row | {"reason": str(reason)})
    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    return table.assign(q=benjamini_hochberg(table["p"]))
