"""Compute the likelihood tables that rctd-py would download, for a machine without a network.

python benchmarks/rctd_tables.py FOLDER, then export RCTD_Q_MATRICES=FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from rctd._likelihood import _ht_pdf_norm, build_x_vals, compute_q_matrix
from rctd._sigma import SIGMA_ALL
from scipy.special import gammaln

LARGEST_COUNT, STEP = 1000, 0.02

# rctd-py's own function takes hours for all tables. The Poisson term is the same for every sigma.
rates, noise, sigmas = build_x_vals(), np.arange(-20, 20 + STEP / 2, STEP), SIGMA_ALL[:, None] / 100
density = _ht_pdf_norm(noise / sigmas) / sigmas * STEP
log_mean = noise[:, None] + np.log(rates)
mean = np.exp(log_mean)
tables = np.empty((len(sigmas), LARGEST_COUNT + 3, len(rates)))
for count in range(LARGEST_COUNT + 3):
    tables[:, count] = np.log(
        density @ np.exp(np.maximum(count * log_mean - mean - gammaln(count + 1), -200))
    )
np.testing.assert_allclose(tables[50, :13], compute_q_matrix(sigmas[50, 0], rates, K_val=10), atol=1e-2)

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
named = {f"Q_{sigma}": table for sigma, table in zip(SIGMA_ALL, tables, strict=True)}
np.savez(folder / "q_matrices.npz", X_vals=rates, **named)
