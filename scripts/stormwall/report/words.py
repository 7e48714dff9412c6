"""Numbers and lists as a sentence gives them."""

import math
from collections.abc import Iterable

import pandas as pd


def count(value: float) -> str:
    return f"{value:,.0f}"


def counted(n: float, noun: str) -> str:
    return f"{count(n)} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    """A share that is neither none nor all never rounds to 0% or 100%."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float) -> str:
    digits = 3 if 0 < abs(value) < 0.1 else 2
    return f"{value:.{digits}f}".replace("-", "−") if math.isfinite(value) else "not estimable"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def tested(p: float, name: str = "p") -> str:
    return f"{name} < 0.001" if p < 0.001 else f"{name} = {p_value(p)}"


def interval(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}"


def with_interval(table: pd.DataFrame, low: str, high: str) -> pd.DataFrame:
    """The table with the two bounds as one text column, `interval`."""
    bounds = table.reindex(columns=[low, high]).to_numpy(float)
    return table.assign(interval=[None if math.isnan(pair[0]) else interval(*pair) for pair in bounds])


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plain(name: str) -> str:
    """One of our own column names, as words."""
    return name.removesuffix("_um").replace("_", " ").replace("tumor", "tumour")


def yes_no(value: object) -> str:
    return "yes" if value else "no"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
