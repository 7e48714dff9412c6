"""Colours for labels."""

import re
from collections.abc import Iterable
from itertools import cycle

# Okabe and Ito's colours, then Paul Tol's: both sets are made for colour-blind readers.
PALETTE = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#332288", "#882255"),
    *("#999999", "#117733", "#DDCC77", "#AA4499", "#44AA99", "#661100", "#BBCCEE", "#999933", "#FFAABB"),
    *("#222222", "#CCEEFF"),
]
BARRIER_COLORS = {
    "core": "#332288",
    "tumor": "#7F74C4",
    "boundary": "#56B4E9",
    "interface": "#D55E00",
    "barrier": "#F2C078",
    "other": "#E4E4E4",
}
LOCATION_COLORS = {"Mal": "#C8282D", "Bdy": "#1F6FB4", "nMal": "#F5B14C"}


def natural_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, with M2 before M10."""
    return sorted(
        set(labels),
        key=lambda label: (
            [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", label)],
            label,
        ),
    )


def colors_for(labels: Iterable[str]) -> dict[str, str]:
    return dict(zip(natural_order(map(str, labels)), cycle(PALETTE)))
