"""What the H&E image looks like around each spot, as ResNet-50 sees it."""

import json
from pathlib import Path

import numpy as np
import torch

from stormwall.errors import InputError
from stormwall.histology.preprocess import IMAGENET_MEAN, IMAGENET_STD
from stormwall.io.images import Image

_PIXELS_PER_BATCH = 500_000


def image_scale(path: str | Path) -> float:
    """Pixels of this image per pixel of the full-size one: below 1 for Space Ranger's reduced copies."""
    path = Path(path)
    for kind in ("hires", "lowres"):
        if f"tissue_{kind}_image" in path.name:
            for file in path.parent.glob("*scalefactors_json.json"):
                if scale := json.loads(file.read_text()).get(f"tissue_{kind}_scalef"):
                    return float(scale)
            raise InputError(f"{path} needs a scalefactors_json.json with `tissue_{kind}_scalef` beside it")
    return 1.0


def tile_features(
    image: Image, centers: np.ndarray, side: float, tile_px: int, model: torch.nn.Module
) -> np.ndarray:
    """Pooled features of a square tile around each centre; `centers` and `side` are in the image's pixels."""
    inside = ((centers >= 0) & (centers <= image.size)).all(axis=1)
    if inside.mean() < 0.5:
        raise InputError(
            f"{(~inside).sum()} of {len(inside)} spots lie outside the {image.size[0]} x {image.size[1]} "
            "image. `he_image` must be the full-size image that the spots' pixel positions refer to."
        )
    model = model.to(memory_format=torch.channels_last).eval()
    mean, spread = torch.tensor(IMAGENET_MEAN), torch.tensor(IMAGENET_STD)
    features = []
    for batch in np.array_split(centers - side / 2, 1 + len(centers) * tile_px**2 // _PIXELS_PER_BATCH):
        tiles = np.stack([image.read(x, y, side, side, (tile_px, tile_px)) for x, y in batch])
        scaled = (torch.from_numpy(tiles) / 255 - mean) / spread
        with torch.inference_mode():
            features.append(model(scaled.permute(0, 3, 1, 2)).numpy())
    return np.concatenate(features)
