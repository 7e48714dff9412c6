"""Sample sheets: one validated row per section or slide."""

import math
import unicodedata
from pathlib import Path
from typing import Any

from stormwall.errors import InputError, about
from stormwall.io.files import PathLike, is_url
from stormwall.io.rows import read_rows
from stormwall.settings import Schema, validate

Sheet = dict[str, dict[str, Any]]

_ALIASES = {"sample_id": "sample", "sample_name": "sample", "patient_id": "patient"}
_SPELLINGS = {"tumour": "tumor", "cancer": "tumor"}


def read_sheet(path: PathLike | None, schema: Schema) -> Sheet:
    """Rows by name, with paths resolved against the sheet, empty cells as None and defaults filled in."""
    if path is None:
        return {}
    columns = schema["properties"]
    rows = read_rows(path, schema["required"], columns, _ALIASES)
    sheet: Sheet = {}
    lines_by_name: dict[str, int] = {}
    with about(str(path)):
        numeric = [name for name in rows.columns if columns.get(name, {}).get("type") == "number"]
        numbers = {name: rows.numbers(name) for name in numeric}
        for index, (line, cells) in enumerate(zip(rows.lines, rows.cells, strict=True)):
            row: dict[str, Any] = {name: cell for name, cell in zip(rows.columns, cells, strict=True) if cell}
            for name in numeric:
                row[name] = numbers[name][index]
                if math.isnan(row[name]):
                    del row[name]
            with about(f"line {line}" + (f", sample {row['sample']}" if "sample" in row else "")):
                row = dict.fromkeys([*columns, *rows.columns]) | _complete(row, schema, Path(path).parent)
                name = row["sample"]
                # Names become file names, and some file systems ignore case.
                if (first := lines_by_name.setdefault(name.casefold(), line)) != line:
                    raise InputError(f"the name `{name}` is already used on line {first}")
            sheet[name] = row
        if not sheet:
            raise InputError("the sheet has no rows")
        _refuse_near_duplicates(sheet, "patient")
        _refuse_near_duplicates(sheet, "group")
    return sheet


def _complete(row: dict[str, Any], schema: Schema, folder: Path) -> dict[str, Any]:
    columns = schema["properties"]
    if "sample" not in schema["required"] and "path" in row:
        row.setdefault("sample", Path(row["path"]).stem)
    for name in row.keys() & {"sample", "patient", "group"}:
        row[name] = unicodedata.normalize("NFC", row[name])
    if "tissue" in row and "tissue" in columns:
        row["tissue"] = _SPELLINGS.get(row["tissue"].lower(), row["tissue"].lower())
    validate(row, schema)
    for name, column in columns.items():
        if "default" in column:
            row.setdefault(name, column["default"])
        if column.get("format") == "path" and name in row and not is_url(row[name]):
            row[name] = str(folder / Path(row[name]).expanduser())
    if "sample" in schema["required"]:
        row.setdefault("patient", row["sample"])
    return row


def _refuse_near_duplicates(sheet: Sheet, column: str) -> None:
    spellings: dict[str, str] = {}
    for value in filter(None, (row.get(column) for row in sheet.values())):
        if (first := spellings.setdefault(value.casefold(), value)) != value:
            raise InputError(
                f"column `{column}` has both `{first}` and `{value}`. Spell them alike or apart."
            )
