"""Which paper, figure and letter a panel's name stands for. Read while the workflow is parsed."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

PAPERS = {"storm": "STORM", "cottrazm": "Cottrazm"}
_NAME = re.compile(rf"({'|'.join(PAPERS)})_(s?\d+)(?:([a-z])|_\w+)")


def paper_figures(panels: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each figure with two panels or more, such as `storm_figure_3`, as letter -> panel.

    A panel with a word for a letter, such as `storm_s2_penalty`, takes the next free one.
    """
    figures: dict[str, dict[str, str]] = {}
    matches = [match for name in panels if (match := _NAME.fullmatch(name))]
    for match in sorted(matches, key=lambda match: (match[3] is None, match[0])):
        paper, number, letter = match.groups()
        case = str.upper if paper == "storm" else str.lower
        figure = figures.setdefault(f"{paper}_figure_{number}", {})
        figure[case(letter or next(free for free in ascii_lowercase if case(free) not in figure))] = match[0]
    return {name: dict(sorted(figure.items())) for name, figure in figures.items() if len(figure) > 1}


def paper_reference(panel: str) -> str | None:
    """`storm_3f` gives "STORM Fig. 3f"; a panel that no paper has gives None."""
    match = _NAME.fullmatch(panel)
    return match and f"{PAPERS[match[1]]} Fig. {match[2].upper()}{match[3] or ''}"
