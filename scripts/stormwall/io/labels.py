"""A user's own labels, taken from a column of the input."""

import pandas as pd

from stormwall.errors import InputError

UNLABELLED = "unassigned"


def label_column(obs: pd.DataFrame, column: str) -> pd.Series:
    """The column as categorical text. Whole numbers lose their `.0`, and empty cells become `unassigned`."""
    column = column if column in obs else column.replace("/", "_")
    if column not in obs:
        raise InputError(f"no column `{column}` (found: {', '.join(map(str, obs.columns)) or 'none'})")
    codes, values = pd.factorize(obs[column])
    names = [
        str(int(value)) if isinstance(value, float) and value.is_integer() else str(value) for value in values
    ]
    text = pd.Index([name or UNLABELLED for name in names] + [UNLABELLED])
    return pd.Series(text[codes], index=obs.index, dtype="category")
