"""A slide's predicted classes on its grid of windows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stormwall.histology.classes import CLASSES, NO_TISSUE, class_palette
from stormwall.io.files import atomic


@dataclass(frozen=True)
class ClassMap:
    classes: np.ndarray
    """Indices into `CLASSES`, and `NO_TISSUE` elsewhere. Window (0, 0) starts at the slide's top left."""
    confidence: np.ndarray
    picture: np.ndarray
    """The slide over the same area, with a whole number of pixels per window."""
    window_um: float
    step_px: float
    """A window's side in the slide's full-resolution pixels."""

    def save(self, path: str | Path) -> None:
        with atomic(path) as partial:
            np.savez_compressed(partial, names=np.array(CLASSES), **vars(self))

    @classmethod
    def load(cls, path: str | Path) -> "ClassMap":
        with np.load(path) as saved:
            arrays = [saved[name] for name in ("classes", "confidence", "picture")]
            return cls(arrays[0], arrays[1], arrays[2], float(saved["window_um"]), float(saved["step_px"]))

    def overlay(self, opacity: float = 0.6) -> np.ndarray:
        """The picture, tinted by class."""
        zoom = len(self.picture) // len(self.classes)
        classes = self.classes.repeat(zoom, axis=0).repeat(zoom, axis=1)
        tinted = self.picture.copy()
        colors = (opacity * np.array(class_palette())).astype(np.uint8)
        tissue = classes != NO_TISSUE
        tinted[tissue] = (tinted[tissue] * np.float16(1 - opacity)).astype(np.uint8) + colors[classes[tissue]]
        return tinted
