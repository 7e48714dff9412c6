"""Spots that the user names as the reference or as malignant."""

from collections.abc import Mapping, Sequence

import numpy as np

from stormwall.errors import InputError


def named_spots(names: Sequence[str | int], labelings: Mapping[str, np.ndarray], setting: str) -> np.ndarray:
    """The spots that carry any of `names` in one of the labelings (description -> a label per spot)."""
    chosen = np.zeros(len(next(iter(labelings.values()))), bool)
    for name in map(str, names):
        member = next((labels == name for labels in labelings.values() if name in labels), None)
        if member is None:
            known = "; ".join(
                f"{kind}: {', '.join(np.unique(found)[:30])}" for kind, found in labelings.items()
            )
            raise InputError(f"`boundary.overrides` names `{name}` as {setting}, but there are only {known}")
        chosen |= member
    return chosen
