"""Sizes above anything real. A header that claims more is refused before memory is taken."""

from stormwall.errors import InputError

MAX_CELLS = 50_000_000
MAX_GENES = 200_000
MAX_VALUES = 8_000_000_000


def check_size(cells: int, genes: int, values: int = 0) -> None:
    for count, limit, unit in ((cells, MAX_CELLS, "cells"), (genes, MAX_GENES, "genes")):
        if count > limit:
            raise InputError(f"{count:,} {unit} is over the limit of {limit:,} per section")
    if values > MAX_VALUES:
        raise InputError(f"{values:,} stored values is over the limit of {MAX_VALUES:,} per section")
