"""Result tables with gaps. An analysis that the data do not allow writes one row, with its `reason`."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from stormwall.errors import NotAvailable
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result

LABEL_COLUMNS = (
    "group_a",
    "group_b",
    "tumor_motif",
    "normal_motif",
    "batch",
    "term",
    "program",
    "measure",
    "top_patient",
)


def reason_table(reason: NotAvailable, columns: Sequence[str] = ()) -> pd.DataFrame:
    return pd.DataFrame({"reason": [str(reason)]}).reindex(columns=[*columns, "reason"])


def or_reason(compute: Callable[[], pd.DataFrame], columns: Sequence[str] = ()) -> pd.DataFrame:
    try:
        return compute()
    except NotAvailable as reason:
        return reason_table(reason, columns)


def with_values(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that have all these columns. If none has, raise `NotAvailable` with the commonest reason."""
    known = table[table.reindex(columns=columns).notna().all(axis=1)]
    if known.empty:
        reasons = table.get("reason", pd.Series(dtype=object)).dropna()
        reasons = reasons[reasons != ""]
        raise NotAvailable(
            reasons.mode().iloc[0] if len(reasons) else f"there are no values of {', '.join(columns)}"
        )
    return known


def stack(tables: Iterable[pd.DataFrame], first: Sequence[str] = ()) -> pd.DataFrame:
    """Concatenate tables whose columns may differ or be empty. `first` leads, and `reason` comes last."""
    tables = list(tables)
    columns = sorted(
        dict.fromkeys([*first, *(name for table in tables for name in table)]), key="reason".__eq__
    )
    # Empty columns must not decide the type of a column that other tables fill.
    return pd.concat([table.dropna(axis=1, how="all") for table in tables], ignore_index=True).reindex(
        columns=columns
    )


def read_labelled(path: PathLike) -> pd.DataFrame:
    return read_result(path, LABEL_COLUMNS)


def read_sections(paths: Iterable[PathLike], sheet: pd.DataFrame) -> pd.DataFrame:
    """Stack one table per row of the sheet, each led by that row's cells."""
    rows = zip(paths, sheet.to_dict("records"), strict=True)
    return stack((read_labelled(path).assign(**row) for path, row in rows), first=list(sheet))
