"""Xena, TCGA-CDR, BCR biotab and plain clinical tables, merged into one row per patient."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stormwall.errors import InputError, about
from stormwall.io.rows import Rows, read_rows
from stormwall.survival.barcodes import TCGA_BARCODE, patient_of

ENDPOINTS = ("os", "pfs")
DAYS_PER = {"days": 1.0, "months": 365.25 / 12, "years": 365.25}
TIME_NAMES = {
    "os": ["os.time", "os", "time", "survival", "survival_time", "overall_survival", "follow_up"],
    "pfs": ["pfi.time", "pfs.time", "pfs", "pfi"],
}
# Each field's headers, best first, compared on letters and digits alone.
HEADERS = {
    "patient": [
        *("bcr_patient_barcode", "patient", "patient_id", "submitter_id", "case_submitter_id"),
        *("cases.submitter_id", "sample", "sample_id", "id"),
    ],
    "os_time": ["os.time", "time", "survival_time", "follow_up_time"],
    "os_event": ["os_event", "os_status", "os", "event", "status", "death"],
    "pfs_time": ["pfi.time", "pfs.time"],
    "pfs_event": ["pfs_event", "pfs_status", "pfi", "pfs"],
    "dead": ["vital_status", "vital_status.demographic", "demographic.vital_status"],
    "death_day": ["death_days_to", "days_to_death", "days_to_death.demographic", "demographic.days_to_death"],
    "contact_day": [
        *("last_contact_days_to", "days_to_last_followup", "days_to_last_follow_up.diagnoses"),
        "diagnoses.days_to_last_follow_up",
    ],
    "age": [
        *("age", "age_years", "age_at_initial_pathologic_diagnosis", "age_at_index.demographic"),
        *("age_at_index", "demographic.age_at_index"),
    ],
    "stage": [
        *("stage", "ajcc_pathologic_tumor_stage", "pathologic_stage", "ajcc_pathologic_stage"),
        *(
            "ajcc_pathologic_stage.diagnoses",
            "diagnoses.ajcc_pathologic_stage",
            "tumor_stage",
            "tumour_stage",
        ),
    ],
}
MISSING = re.compile(r"\[.*\]|#?n/?a|nan|null|#?null!|'?--?|\.|not reported|unknown|", re.IGNORECASE)
EVENT_WORDS = {
    **dict.fromkeys(["1", "dead", "deceased", "died", "death", "yes", "true", "event", "progression"], 1.0),
    **dict.fromkeys(["0", "alive", "living", "censored", "no", "false"], 0.0),
}
STAGES = {"0": 0, "I": 1, "II": 2, "III": 3, "IV": 4, "1": 1, "2": 2, "3": 3, "4": 4, "IS": 0, "X": np.nan}


def read_clinical(
    paths: Sequence[str | Path], covariates: Sequence[str] = (), time_unit: str = "days"
) -> pd.DataFrame:
    """One row per patient: os_time and pfs_time in days, their events, age, stage (0-4) and the covariates.

    A ready-made endpoint, such as OS and OS.time, comes from the first table that has it for the patient.
    Otherwise overall survival is put together from the vital status in all of the patient's records.
    """
    extra = [name for name in covariates if name not in ("age", "stage")]
    tables = []
    for path in paths:
        rows = _read_rows(Path(path))
        with about(str(path)):
            tables.append(_read_records(rows, extra, time_unit))
    records = pd.concat(tables, ignore_index=True)
    if absent := [name for name in extra if name not in records]:
        raise InputError(f"No clinical table has a column for the covariate {', '.join(absent)}")
    if not {"os_time", "death_day", "contact_day", "pfs_time"} & set(records):
        raise InputError("No clinical table has survival times: add columns named time and event")
    records = records.reindex(columns=[*HEADERS, *extra])
    patients = records.groupby("patient")[["age", "stage", *extra]].first()
    patients["stage"] = patients["stage"].astype(float)
    for endpoint in ENDPOINTS:
        columns = [f"{endpoint}_time", f"{endpoint}_event"]
        candidates = records.set_index("patient")[columns]
        if endpoint == "os":
            candidates = pd.concat([candidates, _from_vital_status(records)])
        # Time and event stay together: the first complete pair wins, and failing that the first half of one.
        best = candidates.iloc[np.argsort(candidates.isna().sum(axis=1).to_numpy(), kind="stable")]
        patients[columns] = best[~best.index.duplicated()].astype(float)
    return patients


def _from_vital_status(records: pd.DataFrame) -> pd.DataFrame:
    """Dead if any record says so, at the day of death; otherwise censored at the latest contact."""
    latest = records.groupby("patient")[["dead", "death_day", "contact_day"]].max()
    dead = latest["dead"].mask(latest["death_day"].notna(), 1.0)
    days = latest["death_day"].where(dead == 1, latest["contact_day"])
    return pd.DataFrame({"os_time": days, "os_event": dead})


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def _read_rows(path: Path) -> Rows:
    if path.suffix == ".txt" and path.is_file():
        # BCR biotab has three header rows, the last of CDE ids, and repeats some column names.
        lines = [line.split("\t") for line in path.read_text("latin-1").splitlines() if line]
        if len(lines) > 2 and lines[2][0].startswith("CDE_ID"):
            cells = [line + [""] * (len(lines[0]) - len(line)) for line in lines[3:]]
            return Rows(lines[0], cells, list(range(4, len(lines) + 1)), "\t")
    return read_rows(path)


def _read_records(rows: Rows, covariates: Sequence[str], time_unit: str) -> pd.DataFrame:
    present = {_key(name): name for name in reversed(rows.columns)}
    found = {}
    for field, names in (HEADERS | {name: [name] for name in covariates}).items():
        if matches := [present[_key(name)] for name in names if _key(name) in present]:
            found[field] = matches[0]
    if "patient" not in found:
        raise InputError(f"no column `patient` (found: {', '.join(rows.columns[:8])})")
    patient = rows.columns.index(found["patient"])
    from_tcga = any(TCGA_BARCODE.match(row[patient]) for row in rows.cells)
    # TCGA's own endpoint tables are in days, whatever unit the user's other tables have.
    in_days = from_tcga and "os.time" in map(str.lower, rows.columns)
    units = dict.fromkeys(ENDPOINTS, "days" if in_days else time_unit)
    for endpoint in ENDPOINTS:
        for name, unit in product(TIME_NAMES[endpoint], DAYS_PER):
            if f"{endpoint}_time" not in found and _key(name + unit) in present:
                found[f"{endpoint}_time"], units[endpoint] = present[_key(name + unit)], unit
    if "os_time" in found and "dead" in found:
        found.setdefault("os_event", found["dead"])
    records = pd.DataFrame({field: _parse(field, rows, column) for field, column in found.items()})
    records = records[records["patient"] != ""].copy()
    for endpoint in ENDPOINTS:
        time, event = f"{endpoint}_time", f"{endpoint}_event"
        if time not in records:
            continue
        if event not in records:
            raise InputError(f"column `{found[time]}` needs a column `event` beside it: 1 died, 0 censored")
        records[time] *= DAYS_PER[units[endpoint]]
        distinct = records[["patient", time, event]].dropna().drop_duplicates()["patient"]
        if len(repeated := distinct[distinct.duplicated()]):
            raise InputError(f"patient {repeated.iloc[0]} has rows with different outcomes")
    return records


def _parse(field: str, rows: Rows, column: str) -> list[Any]:
    position = rows.columns.index(column)
    if field == "patient":
        return [patient_of(row[position]) for row in rows.cells]
    cells = ["" if MISSING.fullmatch(row[position]) else row[position] for row in rows.cells]
    if field in ("stage", "dead", "os_event", "pfs_event"):
        values = [(_stage if field == "stage" else _event)(cell) if cell else np.nan for cell in cells]
        if None in values:
            at = values.index(None)
            expected = "a stage from I to IV" if field == "stage" else "1 (or dead) or 0 (or alive)"
            raise InputError(f"line {rows.lines[at]}, column `{column}`: {cells[at]!r} is not {expected}")
        return values
    try:
        return Rows([column], [[cell] for cell in cells], rows.lines, rows.delimiter).numbers(column)
    except InputError:
        if field in HEADERS:
            raise
        return [cell or None for cell in cells]


def _stage(cell: str) -> float | None:
    match = re.match(r"(?:STAGE)?\s*(IS|IV|I{1,3}|[0-4X])(?![IV\d])", cell.upper())
    return STAGES[match[1]] if match else None


def _event(cell: str) -> float | None:
    """Also takes 1.0, and cBioPortal's 1:DECEASED."""
    return EVENT_WORDS.get(re.sub(r"([.,]0+|:.*)$", "", cell.lower()))
