"""The one parser of tables that people type or save. It needs no pandas, so a dry run can use it."""

import csv
import datetime
import gzip
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from stormwall.errors import InputError, about
from stormwall.io.files import PathLike

MISSING_NUMBERS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "'--", "."}
_LINES_BEFORE_HEADER = 30
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass
class Rows:
    """A header, the cells under it as text, and the line of the file that each row came from."""

    columns: list[str]
    cells: list[list[str]]
    lines: list[int]
    delimiter: str

    def numbers(self, column: str) -> list[float]:
        """Parse a column whose decimal mark is a point or a comma. Missing values become NaN."""
        position = self.columns.index(column)
        texts = [row[position] for row in self.cells]
        with_comma = [text for text in texts if "," in text]
        if with_comma and self.delimiter != ";" and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, with_comma)):
            raise InputError(
                f"line {self.lines[texts.index(with_comma[0])]}, column `{column}`: the comma in "
                f"{with_comma[0]!r} could mark thousands or decimals. Write the number without it."
            )
        values = []
        for line, text in zip(self.lines, texts, strict=True):
            if with_comma and "." in text and text != ".":
                raise InputError(f"line {line}, column `{column}`: {text!r} is among numbers with commas")
            try:
                missing = text.lower() in MISSING_NUMBERS
                values.append(float("nan" if missing else text.replace(",", ".").replace("−", "-")))
            except ValueError:
                raise InputError(f"line {line}, column `{column}`: {text!r} is not a number") from None
        return values


def read_rows(
    path: PathLike,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Rows:
    """Read a comma, semicolon or tab separated file (plain or gzipped) or an Excel workbook.

    The header is the first row with all `required` columns. Those and the `optional` ones are matched
    whatever their case and spacing, or through `aliases` (other name -> our name).
    """
    names = {_key(name): name for name in (*required, *optional)}
    names |= {_key(alias): name for alias, name in (aliases or {}).items()}
    with about(str(path)):
        try:
            return _parse(Path(path), required, names)
        except UnicodeDecodeError:
            raise InputError('the text is not UTF-8. In Excel, save as "CSV UTF-8" or as .xlsx.') from None
        except (OSError, EOFError, csv.Error, zipfile.BadZipFile) as error:
            raise InputError(f"cannot be read ({error})") from error


def _parse(path: Path, required: Collection[str], names: Mapping[str, str]) -> Rows:
    readings = _readings(path)
    candidates = [
        (reading, number, _name_columns(row, names))
        for reading, rows in readings.items()
        for number, row in enumerate(islice(rows, _LINES_BEFORE_HEADER))
        if any(row) and not row[0].startswith("# ")
    ]
    if not candidates:
        raise InputError("the table is empty")

    def merit(candidate: tuple[str, int, list[str]]) -> tuple[int, int, int]:
        _, number, header = candidate
        # A title is a lone cell; a header may leave the first of its cells, over the row names, empty.
        return len(set(required) & set(header)), min(len(_trim(header)), 2), -number

    reading, number, header = max(candidates, key=lambda candidate: (merit(candidate), len(candidate[2])))
    if absent := [name for name in required if name not in header]:
        found = ", ".join(filter(None, header[:20]))
        raise InputError(f"no column {', '.join(f'`{name}`' for name in absent)} (found: {found})")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"column `{repeated[0]}` appears twice")
    body = enumerate(islice(_readings(path)[reading], number + 1, None), start=number + 2)
    return _collect(_trim(header), body, reading)


def _collect(header: list[str], body: Iterable[tuple[int, list[str]]], delimiter: str) -> Rows:
    rows = Rows(header, [], [], delimiter)
    for line, row in body:
        if not any(row) or row[0].startswith("# "):
            continue
        if any(row[len(header) :]):
            raise InputError(f"line {line} has {len(_trim(row))} cells, but the header has {len(header)}")
        rows.cells.append(row[: len(header)] + [""] * (len(header) - len(row)))
        rows.lines.append(line)
    return rows


def _readings(path: Path) -> dict[str, Iterator[list[str]]]:
    """Each way to see the file as rows: one per delimiter, or one per worksheet."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        import openpyxl

        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        return {
            sheet.title: ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
            for sheet in book.worksheets
        }
    if path.suffix.lower() == ".xls":
        raise InputError("the old Excel format is not read. Save the table as .xlsx.")
    return {delimiter: _split(path, delimiter) for delimiter in "\t,;"}


def _split(path: Path, delimiter: str) -> Iterator[list[str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True):
            yield [cell.strip() for cell in row]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value).strip()


def _name_columns(row: list[str], names: Mapping[str, str]) -> list[str]:
    """Our own name wins over an alias of it, which then stays a column of its own."""
    present = set(map(_key, row))
    renamed = ((cell, names.get(_key(cell), cell)) for cell in row)
    return [cell if _key(name) != _key(cell) and _key(name) in present else name for cell, name in renamed]


def _key(name: str) -> str:
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _trim(row: list[str]) -> list[str]:
    return row[: max((position + 1 for position, cell in enumerate(row) if cell), default=0)]
