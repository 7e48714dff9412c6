"""How well estimated fractions match known ones."""

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from stormwall.deconvolution.proportions import cell_fractions
from stormwall.deconvolution.reference import Signatures


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The divergence of each pair of rows, in bits: the square of SciPy's distance at base 2."""
    middle = (first + second) / 2
    return (rel_entr(first, middle) + rel_entr(second, middle)).sum(axis=1) / (2 * np.log(2))


def correlations(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Pearson's and Spearman's coefficients of each pair of rows; NaN where a row is constant."""

    def pearson(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
        a, b = a.sub(a.mean(axis=1), axis=0), b.sub(b.mean(axis=1), axis=0)
        scale = np.sqrt((a**2).sum(axis=1) * (b**2).sum(axis=1))
        return (a * b).sum(axis=1) / scale.where(scale > 1e-20)

    ranks = first.rank(axis=1), second.rank(axis=1)
    return pd.DataFrame({"pearson": pearson(first, second), "spearman": pearson(*ranks)})


def spot_metrics(estimate: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    estimate = estimate.loc[truth.index, truth.columns]
    return correlations(estimate, truth).assign(jsd=jensen_shannon(estimate.to_numpy(), truth.to_numpy()))


def type_metrics(estimate: pd.DataFrame, truth: pd.DataFrame, present_from: float = 0.01) -> pd.DataFrame:
    """Per type, how well its presence is called, and how its fraction follows the truth over the spots."""
    estimate = estimate.loc[truth.index, truth.columns]
    called, present = estimate >= present_from, truth > 0
    table = pd.DataFrame(
        {
            "accuracy": (called == present).mean(),
            "f1": 2 * (called & present).sum() / (called.sum() + present.sum()),
            "specificity": (~called & ~present).sum() / (~present).sum(),
        }
    )
    return table.join(correlations(estimate.T, truth.T))


def summary_metrics(
    estimate: pd.DataFrame, rna: pd.DataFrame, cells: pd.DataFrame, signatures: Signatures
) -> dict[str, float]:
    """Medians over spots and means over types. `jsd_cells` is after conversion to cell fractions."""
    spots, types = spot_metrics(estimate, rna).median(), type_metrics(estimate, rna).mean()
    return {
        "jsd_rna": spots["jsd"],
        "jsd_cells": spot_metrics(cell_fractions(estimate, signatures), cells)["jsd"].median(),
        "jsd_cells_unconverted": spot_metrics(estimate, cells)["jsd"].median(),
        "spot_spearman": spots["spearman"],
        "type_spearman": types["spearman"],
        **types[["accuracy", "f1", "specificity"]],
    }
