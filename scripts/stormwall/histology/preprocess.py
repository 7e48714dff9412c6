"""From pixels to model input: the one path that training, testing and slide inference share."""

from dataclasses import dataclass

import torch
from torch.nn import functional

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class View:
    """How a model sees tissue. It is saved with the model, so inference cannot differ from training."""

    window_um: float = 40.0
    window_px: int = 80
    input_size: int = 224
    emphasis_sigma: float = 0.3
    """Width of the Gaussian centre mask, as a share of the window."""
    emphasis_floor: float = 0.3
    """The weight far from the centre; 1 turns the mask off."""


def center_mask(view: View) -> torch.Tensor:
    offsets = (torch.arange(view.input_size) + 0.5) / view.input_size - 0.5
    bell = torch.exp(-0.5 * (offsets / view.emphasis_sigma) ** 2)
    return view.emphasis_floor + (1 - view.emphasis_floor) * bell[:, None] * bell


class Preprocess:
    """Resize, normalise and mask a batch of uint8 windows (batch, rows, columns, RGB)."""

    def __init__(self, view: View, device: torch.device) -> None:
        mean, deviation = (torch.tensor(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_STD))
        mask = center_mask(view)[None, None]
        self.size, self.device = view.input_size, device
        self.scale = (mask / (255 * deviation)).to(device, memory_format=torch.channels_last)
        self.shift = (-mask * mean / deviation).to(device, memory_format=torch.channels_last)

    def __call__(self, windows: torch.Tensor) -> torch.Tensor:
        pixels = windows.to(self.device, non_blocking=True).permute(0, 3, 1, 2)
        if pixels.shape[-1] != self.size:
            # Only the CPU has a kernel for bytes, which is several times quicker than its float one.
            pixels = pixels if self.device.type == "cpu" else pixels.float()
            pixels = functional.interpolate(pixels, self.size, mode="bilinear", antialias=True)
        pixels = pixels.float()
        return torch.addcmul(self.shift, pixels, self.scale, out=pixels)
