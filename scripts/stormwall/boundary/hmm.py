"""A six-state hidden Markov model of copy number along each chromosome."""

import numpy as np

COPY_RATIOS = np.array([0.01, 0.5, 1, 1.5, 2, 3])
NEUTRAL = 2
SWITCH_PROBABILITY = 1e-6


def viterbi(log_likelihood: np.ndarray, spans: list[slice]) -> tuple[np.ndarray, np.ndarray]:
    """The best path (tracks x positions) of each track, and its log probability.

    `log_likelihood` is positions x tracks x states. Each span starts afresh, as if from the neutral state.
    All switches cost the same, so a step needs only the best state before it.
    """
    n_positions, n_tracks, n_states = log_likelihood.shape
    switch, stay = np.log(SWITCH_PROBABILITY), np.log1p(-(n_states - 1) * SWITCH_PROBABILITY)
    path = np.empty((n_positions, n_tracks), np.int8)
    stayed = np.empty(log_likelihood.shape, bool)
    leader = np.empty_like(path)
    tracks, total = np.arange(n_tracks), np.zeros(n_tracks)
    for span in spans:
        best = np.tile(np.where(np.arange(n_states) == NEUTRAL, 0, -np.inf), (n_tracks, 1))
        for position in range(span.start, span.stop):
            leader[position] = best.argmax(axis=1)
            switching = best[tracks, leader[position], None] + switch
            stayed[position] = best + stay >= switching
            best = np.maximum(best + stay, switching) + log_likelihood[position]
        total += best.max(axis=1)
        state = best.argmax(axis=1)
        for position in reversed(range(span.start, span.stop)):
            path[position] = state
            state = np.where(stayed[position, tracks, state], state, leader[position])
    return path.T, total


def decode(
    values: np.ndarray, precision: np.ndarray, state_means: np.ndarray, spans: list[slice]
) -> np.ndarray:
    """States (groups x positions) under Gaussian noise. Each group takes the best row of `state_means`."""
    distance = values.T[:, :, None, None].astype(np.float32) - state_means.astype(np.float32)
    log_likelihood = -0.5 * np.broadcast_to(precision, values.shape).T[:, :, None, None] * distance**2
    n_groups, n_positions = values.shape
    paths, total = viterbi(log_likelihood.reshape(n_positions, -1, len(COPY_RATIOS)), spans)
    best = total.reshape(n_groups, -1).argmax(axis=1)
    return paths.reshape(n_groups, -1, n_positions)[np.arange(n_groups), best]
