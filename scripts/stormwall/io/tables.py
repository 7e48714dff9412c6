"""Tables as data frames: the ones that users type, and the workflow's own results."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from stormwall.errors import about
from stormwall.io.files import PathLike, atomic
from stormwall.io.rows import read_rows

TEXT_COLUMNS = frozenset(
    {"sample", "patient", "tissue", "group", "cell_id", "barcode", "gene", "label", "signature", "slide"}
    | {"motif", "motif_a", "motif_b", "domain", "cell_type", "cluster", "model_id", "reason"}
)
# Text that a spreadsheet would run as a formula gets a leading apostrophe. Signed numbers are harmless.
_FORMULA = r"'*(?:[=@\t\r]|[+-](?![\d.]*$))"


def read_table(
    path: PathLike,
    required: Collection[str] = (),
    numeric: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
    optional: Collection[str] = (),
) -> pd.DataFrame:
    """Read a user's table (see `read_rows`). Cells are text, except in the `numeric` columns."""
    rows = read_rows(path, required, (*optional, *numeric), aliases)
    table = pd.DataFrame(rows.cells, columns=rows.columns, dtype=object)
    with about(str(path)):
        numbers = {name: rows.numbers(name) for name in numeric if name in rows.columns}
    for name, values in numbers.items():
        table[name] = pd.Series(values, dtype=float)
    return table


def write_result(table: pd.DataFrame, path: PathLike) -> None:
    """Write a .tsv or .parquet result, without the index."""
    with atomic(path) as partial:
        if partial.suffix == ".parquet":
            table.to_parquet(partial, index=False)
        else:
            spreadsheet_safe(table).to_csv(partial, sep="\t", index=False)


def read_result(path: PathLike, text: Collection[str] = ()) -> pd.DataFrame:
    """Read what `write_result` wrote. Ids, labels and the `text` columns stay text; only empty is missing."""
    if Path(path).suffix == ".parquet":
        return pd.read_parquet(path)
    try:
        table = pd.read_csv(
            path,
            sep="\t",
            dtype=dict.fromkeys({*TEXT_COLUMNS, *text}, str),
            keep_default_na=False,
            na_values="",
        )
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    return _replace_in_text(table, f"^'(?={_FORMULA})", "")


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    return _replace_in_text(table, f"^(?={_FORMULA})", "'")


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    expression = re.compile(pattern)

    def replace(value: object) -> object:
        return expression.sub(replacement, value) if isinstance(value, str) else value

    table = table.rename(columns=replace)
    for name in table.select_dtypes(include=["object", "string", "category"]):
        distinct = map(str, table[name].unique().tolist())
        if changed := {old: replace(old) for old in filter(expression.match, distinct)}:
            table[name] = table[name].astype(object).replace(changed)
    return table
