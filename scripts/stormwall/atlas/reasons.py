"""An analysis that the data do not allow still writes its table: one row, empty but for its `reason`."""

from collections.abc import Callable, Sequence

import pandas as pd

from stormwall.errors import NotAvailable
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result


def or_reason(compute: Callable[[], pd.DataFrame], columns: Sequence[str] = ()) -> pd.DataFrame:
    try:
        return compute()
    except NotAvailable as reason:
        return pd.DataFrame({"reason": [str(reason)]}).reindex(columns=[*columns, "reason"])


def with_values(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that have all these columns. If none has, raise `NotAvailable` with the commonest reason."""
    known = table[table.reindex(columns=columns).notna().all(axis=1)]
    if known.empty:
        reasons = table.get("reason", pd.Series(dtype=object)).dropna()
        reasons = reasons[reasons != ""]
        raise NotAvailable(reasons.mode().iloc[0] if len(reasons) else f"there are no values of {', '.join(columns)}")
    return known


def read_values(path: PathLike, *columns: str) -> pd.DataFrame:
    text = ("group_a", "group_b", "tumor_motif", "normal_motif", "batch", "term", "program", "top_patient")
    return with_values(read_result(path, text), *columns)
