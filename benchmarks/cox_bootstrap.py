"""The 1,000-fold Cox bootstrap against a loop of lifelines fits on the same resamples (CPU seconds)."""

import sys
import time
from pathlib import Path

import numpy as np
from lifelines import CoxPHFitter

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from stormwall.simulate.outcomes import simulate_patients
from stormwall.survival.bootstrap import bootstrap_hazard_ratios, draw_resamples

PATIENTS, REPLICATES = 177, 1000

cohort = simulate_patients(PATIENTS, seed=0)[["os_time", "os_event", "wall"]]
resamples = draw_resamples(PATIENTS, REPLICATES, seed=0)

start = time.process_time()
ours = bootstrap_hazard_ratios(*cohort.to_numpy().T[:2], cohort[["wall"]].to_numpy(), resamples)
fast = time.process_time() - start

start = time.process_time()
samples = (cohort.iloc[rows].reset_index(drop=True) for rows in resamples)
theirs = [CoxPHFitter().fit(sample, "os_time", "os_event").hazard_ratios_["wall"] for sample in samples]
slow = time.process_time() - start

print(f"{REPLICATES} resamples of {PATIENTS} patients: {slow:.1f} s -> {fast:.3f} s, {slow / fast:.0f}x")
print(f"largest relative difference in a hazard ratio: {np.abs(ours / theirs - 1).max():.1e}")
