"""The four macro-classes, and which motif roles make up each."""

import logging

import pandas as pd

log = logging.getLogger(__name__)

CLASSES = ("barrier", "immune", "vascular", "tumor")
BARRIER, IMMUNE, VASCULAR, TUMOR = range(4)
NO_TISSUE = -1
CLASS_COLORS = {"barrier": "#E69F00", "immune": "#009E73", "vascular": "#56B4E9", "tumor": "#882255"}
CLASS_OF_ROLE = {
    "tumor": TUMOR,
    "barrier": BARRIER,
    "vascular": VASCULAR,
    "effector": IMMUNE,
    "immune": IMMUNE,
}


def class_of_motif(roles: pd.DataFrame) -> dict[str, int]:
    """Each motif's class. A motif without a role has none, and one with several takes the first above."""
    roles = roles[roles["kind"] == "motif"]
    classes: dict[str, int] = {}
    for role, index in CLASS_OF_ROLE.items():
        for motif in roles.loc[roles["role"] == role, "label"]:
            if classes.setdefault(motif, index) != index:
                log.warning("%s is also %s, and is taught as %s", motif, role, CLASSES[classes[motif]])
    return classes


def class_palette() -> list[list[int]]:
    return [list(bytes.fromhex(CLASS_COLORS[name][1:])) for name in CLASSES]
