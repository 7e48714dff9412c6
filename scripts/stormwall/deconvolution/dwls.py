"""Dampened weighted least squares (Tsoucas et al. 2019), solved for all spots of a topic at once."""

import numpy as np

MAX_ROUNDS, TOLERANCE, STEP = 1000, 0.01, 0.2
HALF_GENE_SETS = 100


def nonnegative_solve(grams: np.ndarray, targets: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For each row, the x >= 0 that minimises x'Gx / 2 - t'x and is zero where not `allowed`.

    Block principal pivoting: every wrong sign changes sides at once. Later only the last one does, which
    cannot cycle.
    """
    n, k = targets.shape
    identity = np.eye(k)
    grams = np.broadcast_to(grams, (n, k, k))
    scale = np.sqrt(np.maximum(np.diagonal(grams, axis1=1, axis2=2), 1e-300))
    grams, targets = grams / scale[:, :, None] / scale[:, None, :] + 1e-10 * identity, targets / scale
    slack = 1e-9 * np.abs(targets).max(axis=1, keepdims=True)
    solution, free, rows = np.zeros((n, k)), allowed.copy(), np.arange(n)
    for attempt in range(50 * k):
        own = free[rows]
        system = np.where(own[:, :, None] & own[:, None, :], grams[rows], identity)
        solution[rows] = x = np.linalg.solve(system, (targets[rows] * own)[..., None])[..., 0]
        gradient = np.einsum("nij,nj->ni", grams[rows], x) - targets[rows]
        wrong = np.where(own, x, gradient * allowed[rows]) < -slack[rows]
        if attempt >= 5:
            wrong &= np.cumsum(wrong[:, ::-1], axis=1)[:, ::-1] == 1
        free[rows] ^= wrong
        rows = rows[wrong.any(axis=1)]
        if not len(rows):
            break
    return np.maximum(solution, 0) / scale


def nnls(spots: np.ndarray, signatures: np.ndarray, allowed: np.ndarray | None = None) -> np.ndarray:
    """Spots x types coefficients, from spots x genes and types x genes."""
    allowed = np.ones((spots.shape[0], len(signatures)), bool) if allowed is None else allowed
    return nonnegative_solve(signatures @ signatures.T, spots @ signatures.T, allowed)


def _weighted_grams(weights: np.ndarray, signatures: np.ndarray) -> np.ndarray:
    k = len(signatures)
    return (weights @ (signatures[:, None] * signatures).reshape(k * k, -1).T).reshape(-1, k, k)


def _weights(fitted: np.ndarray, cap: float) -> np.ndarray:
    """1 / fitted², relative to the smallest and capped."""
    top = np.maximum(fitted.max(axis=-1, keepdims=True), 1e-100)
    return 1 / np.maximum((fitted / top) ** 2, 1 / cap)


def choose_cap(spot: np.ndarray, signatures: np.ndarray, rng: np.random.Generator) -> float:
    """The power of two at which the coefficients vary least between random halves of the genes."""
    fitted = nnls(spot[None], signatures)[0] @ signatures
    if not fitted.any():
        return 1.0
    widest = 2 * np.log2(fitted.max() / fitted[fitted > 0].min())
    caps = 2.0 ** np.arange(max(np.ceil(widest), 1))
    halves = rng.permuted(np.tile(np.arange(len(spot)) % 2, (HALF_GENE_SETS, 1)), axis=1)
    variances = []
    for cap in caps:
        weights = halves * _weights(fitted, cap)
        inverse = np.linalg.pinv(_weighted_grams(weights, signatures), hermitian=True)
        coefficients = np.einsum("nij,nj->ni", inverse, (weights * spot) @ signatures.T)
        variances.append(coefficients.var(axis=0).mean())
    return float(caps[np.argmin(variances)])


def dampened_fit(spots: np.ndarray, signatures: np.ndarray, allowed: np.ndarray, cap: float) -> np.ndarray:
    amounts, rows = nnls(spots, signatures, allowed), np.arange(len(spots))
    for _ in range(MAX_ROUNDS):
        weights = _weights(amounts[rows] @ signatures, cap)
        targets = (weights * spots[rows]) @ signatures.T
        proposal = nonnegative_solve(_weighted_grams(weights, signatures), targets, allowed[rows])
        change = STEP * (proposal - amounts[rows])
        amounts[rows] += change
        rows = rows[np.abs(change).sum(axis=1) > TOLERANCE]
        if not len(rows):
            break
    return amounts


def two_pass_dwls(
    spots: np.ndarray, signatures: np.ndarray, min_fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Fit one topic's spots, then refit each with only the types that reached `min_fraction` in it."""
    cap = choose_cap(spots.mean(axis=0), signatures, rng)
    first = dampened_fit(spots, signatures, np.ones((len(spots), len(signatures)), bool), cap)
    return dampened_fit(spots, signatures, first >= min_fraction * first.sum(axis=1, keepdims=True), cap)
