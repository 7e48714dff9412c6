"""A simulated survival cohort with three planted effects.

A walled-off tumour is harmful in stage III/IV, an active matrix programme is harmful under 50, and an
immune programme is protective in everyone.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.io.tables import write_result
from stormwall.simulate.panel import ACTIVATED_MATRIX, MARKERS, PROGRAMMES

MATRIX_GENES = list(dict.fromkeys([*ACTIVATED_MATRIX, "COL4A2", "CTSB", "IGFBP7"]))
IMMUNE_GENES = PROGRAMMES["CD8 T"].split()
LOG_HAZARD_PER_SD = {"wall": 0.9, "matrix": 0.9, "immune": -0.5}


def simulate_patients(patients: int, seed: int) -> pd.DataFrame:
    """Clinical columns, and the standard normal traits `wall`, `matrix` and `immune` behind them."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(patients, 3)), columns=list(LOG_HAZARD_PER_SD))
    age = rng.normal(59, 13, patients).clip(25, 90).round()
    stage = rng.choice(["I", "II", "III", "IV"], patients, p=[0.1, 0.2, 0.45, 0.25])
    advanced = np.isin(stage, ["III", "IV"])
    applies = np.column_stack([advanced, age < 50, np.ones(patients)])
    risk = (table.to_numpy() * applies) @ list(LOG_HAZARD_PER_SD.values()) + 0.6 * advanced
    death = rng.exponential(2500 / np.exp(risk))
    progression = np.minimum(death, rng.exponential(3000 / np.exp(risk)))
    followed = rng.uniform(600, 3600, patients)
    table.insert(0, "patient", [f"S{number + 1:03d}" for number in range(patients)])
    for endpoint, day in (("os", death), ("pfs", progression)):
        table[f"{endpoint}_time"] = np.ceil(np.minimum(day, followed))
        table[f"{endpoint}_event"] = (day <= followed).astype(int)
    return table.assign(age=age, stage=stage)


def write_outcomes(folder: Path, patients: pd.DataFrame, seed: int) -> dict:
    """Write `clinical.tsv`, `expression.tsv.gz` and `truth.tsv`, and return the config's `survival` part."""
    rng = np.random.default_rng([seed, 1])
    genes = pd.Index(dict.fromkeys([*MARKERS, *MATRIX_GENES]), name="gene")
    values = rng.normal(8, 1.5, (len(genes), 1)) + rng.normal(0, 0.7, (len(genes), len(patients)))
    for trait, members in (("matrix", MATRIX_GENES), ("immune", IMMUNE_GENES)):
        values[genes.isin(members)] += patients[trait].to_numpy()
    write_result(patients, folder / "truth.tsv")
    write_result(patients.drop(columns=list(LOG_HAZARD_PER_SD)), folder / "clinical.tsv")
    expression = pd.DataFrame(values.round(3), genes, patients["patient"].to_list())
    write_result(expression.reset_index(), folder / "expression.tsv.gz")
    return {
        "expression": str(folder / "expression.tsv.gz"),
        "clinical": [str(folder / "clinical.tsv")],
        "signatures": {"cytotoxic": IMMUNE_GENES},
        "panels": {"storm_4f": "cytotoxic"},
    }
