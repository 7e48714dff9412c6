"""Bootstrap of a Cox model: Newton's method on many resamples at once, with Efron's ties."""

import numpy as np

MAX_STEPS = 30
TOLERANCE = 1e-8
ELEMENTS_AT_ONCE = 100_000


def draw_resamples(patients: int, replicates: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(patients, size=(replicates, patients))


def bootstrap_hazard_ratios(
    time: np.ndarray, event: np.ndarray, design: np.ndarray, resamples: np.ndarray
) -> np.ndarray:
    """The first column's hazard ratio in each resample (a row of patient indices); NaN where it has none."""
    spread = design.std(axis=0)
    design = (design - design.mean(axis=0)) / spread
    latest_first = np.take_along_axis(resamples, np.argsort(-time[resamples], axis=1), axis=1)
    pieces = max(1, resamples.size * design.shape[1] ** 2 // ELEMENTS_AT_ONCE)
    chunks = np.array_split(latest_first, min(pieces, len(resamples)))
    with np.errstate(all="ignore"):
        beta = np.concatenate([_fit(time[rows], event[rows] > 0, design[rows]) for rows in chunks])
    return np.exp(beta / spread[0])


def _fit(time: np.ndarray, died: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Each row holds one resample, latest time first, so a risk set is a running sum."""
    replicates, patients, terms = design.shape
    starts_tie = np.ones(time.shape, bool)
    starts_tie[:, 1:] = time[:, 1:] != time[:, :-1]
    tie = np.cumsum(starts_tie.ravel()) - 1
    tie_ends = np.append(np.flatnonzero(starts_tie)[1:], time.size) - 1

    deaths = np.flatnonzero(died)
    if not len(deaths):
        return np.full(replicates, np.nan)
    _, first, death_tie, tied = np.unique(
        tie[deaths], return_index=True, return_inverse=True, return_counts=True
    )
    # Efron: the k-th of d tied deaths leaves out k/d of their joint risk.
    left_out = ((np.arange(len(deaths)) - first[death_tie]) / tied[death_tie])[:, None]
    fitted, first_death = np.unique(deaths // patients, return_index=True)
    risk_set_end = tie_ends[tie[deaths]]

    squares = (design[..., :, None] * design[..., None, :]).reshape(replicates, patients, -1)
    moments = np.concatenate([np.ones((replicates, patients, 1)), design, squares], axis=2)
    observed = design.reshape(-1, terms)[deaths]
    beta = np.zeros((replicates, terms))
    for _ in range(MAX_STEPS):
        weighted = moments * np.exp(design @ beta[:, :, None])
        at_risk = weighted.cumsum(axis=1).reshape(time.size, -1)[risk_set_end]
        dying = np.add.reduceat(weighted.reshape(time.size, -1)[deaths], first)[death_tie]
        sums = at_risk - left_out * dying
        mean = sums[:, 1 : 1 + terms] / sums[:, :1]
        second = (sums[:, 1 + terms :] / sums[:, :1]).reshape(-1, terms, terms)
        score = np.add.reduceat(observed - mean, first_death)
        information = np.add.reduceat(second - mean[:, :, None] * mean[:, None, :], first_death)
        # The pseudo-inverse carries a resample that has lost a covariate's rare category.
        step = (np.linalg.pinv(np.nan_to_num(information), 1e-12, hermitian=True) @ score[:, :, None])[
            :, :, 0
        ]
        beta[fitted] += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        settled = np.abs(step[:, 0]) < TOLERANCE
        if settled.all():
            break
    estimates = np.full(replicates, np.nan)
    estimates[fitted] = np.where(settled & (information[:, 0, 0] > 1e-6), beta[fitted, 0], np.nan)
    return estimates
