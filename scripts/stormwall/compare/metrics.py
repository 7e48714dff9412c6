"""How well an embedding keeps marker programmes, and how well labels recur and hang together in space."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

_FOLDS = 5


def signature_r2(embedding: np.ndarray, scores: np.ndarray, seed: int) -> float:
    """Out-of-fold R² of ridge regression from the embedding, averaged over the scores that vary."""
    if len(embedding) < 2 * _FOLDS or not (varies := np.ptp(scores, axis=0) > 0).any():
        return np.nan
    folds, targets = KFold(_FOLDS, shuffle=True, random_state=seed), scores[:, varies]
    return float(r2_score(targets, cross_val_predict(Ridge(1.0), embedding.astype(float), targets, cv=folds)))


def coherence(labels: np.ndarray, edges: np.ndarray) -> float:
    """The share of edges that join equal labels, scaled so that chance is 0 and unbroken regions near 1."""
    ends = labels[edges]
    ends = ends[(ends >= 0).all(axis=1)]
    if not len(ends) or (chance := ((np.bincount(ends.ravel()) / ends.size) ** 2).sum()) == 1:
        return np.nan
    return float(((ends[:, 0] == ends[:, 1]).mean() - chance) / (1 - chance))


def recurrence(profiles: pd.DataFrame, derangements: int, seed: int) -> tuple[pd.Series, np.ndarray]:
    """Each patient's recurrence AUC, and the null distribution of their mean.

    `profiles` has a row of mean standardised expression for each (patient, motif). The null pairs every motif
    with a reference that is not its own.
    """
    rng, observed, null = np.random.default_rng(seed), {}, []
    patients = profiles.index.get_level_values(0)
    for patient in patients.unique():
        reference = profiles[patients != patient].groupby(level=1).mean()
        own = profiles[patients == patient].droplevel(0)
        own = own[own.index.isin(reference.index)]
        if len(reference) < 2 or own.empty:
            continue
        cosines = _unit(own.to_numpy()) @ _unit(reference.to_numpy()).T
        # The share of the other references that each one beats; a tie counts half.
        wins = (rankdata(cosines, axis=1) - 1) / (len(reference) - 1)
        rows, matches = np.arange(len(own)), reference.index.get_indexer(own.index)
        observed[patient] = wins[rows, matches].mean()
        null.append(
            wins[rows, random_derangements(len(reference), derangements, rng)[:, matches]].mean(axis=1)
        )
    return pd.Series(observed, dtype=float), np.mean(null, axis=0) if null else np.empty(0)


def random_derangements(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform permutations with no fixed point, one to a row."""
    identity = np.arange(size)
    drawn = np.tile(identity, (count, 1))
    while (again := (drawn == identity).any(axis=1)).any():
        drawn[again] = rng.permuted(drawn[again], axis=1)
    return drawn


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
