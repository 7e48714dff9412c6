"""What a chapter is made of. Every string here is plain text; the template escapes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pandas as pd

ALPHA = 0.05
MAX_ROWS = 100


class Weight(StrEnum):
    """How much a finding can bear."""

    SUPPORTED = "Supported"
    SECTION = "Within sections only"
    EXPLORATORY = "Exploratory"
    UNCLEAR = "No clear evidence"
    DESCRIBED = "Description"
    CAUTION = "Check this"


# Heading -> the column to show, and how to write its values.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]


@dataclass(frozen=True)
class Finding:
    weight: Weight
    headline: str
    detail: str = ""
    caveat: str = ""


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    source: str
    left_out: int = 0


@dataclass
class Chapter:
    """`targets` name the panels that belong here; `skipped` pairs an analysis with the reason."""

    key: str
    short_title: str
    title: str
    introduction: str
    targets: tuple[str, ...] = ()
    findings: list[Finding] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def add_table(
        self,
        caption: str,
        table: pd.DataFrame,
        source: str,
        columns: Columns,
    ) -> None:
        """`columns` maps a heading to a column and its format. Empty columns and tables are left out."""
        shown = {
            heading: [write(value) if pd.notna(value) else "" for value in table[name].head(MAX_ROWS)]
            for heading, (name, write) in columns.items()
            if name in table and table[name].notna().any()
        }
        if shown:
            rows = [list(row) for row in zip(*shown.values(), strict=True)]
            self.tables.append(Table(caption, list(shown), rows, source, len(table) - len(rows)))
