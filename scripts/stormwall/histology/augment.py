"""Training augmentation of whole batches, on the device that trains."""

import torch

# Optical density per unit of haematoxylin, eosin and a residual (Ruifrok and Johnston, 2001).
STAINS = torch.tensor([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])
LUMA = torch.tensor([0.299, 0.587, 0.114])


def augment(windows: torch.Tensor, color_jitter: float, stain_jitter: float) -> torch.Tensor:
    """Flip, turn and recolour each uint8 window (batch, rows, columns, RGB) at random."""
    # Two flips and a transposition make up all flips and quarter turns.
    for change in (lambda w: w.flip(1), lambda w: w.flip(2), lambda w: w.transpose(1, 2)):
        windows = torch.where(_noise(windows, 1.0, 1) > 0, change(windows), windows)
    pixels = windows.float()
    if stain_jitter:
        pixels = _restain(pixels, stain_jitter)
    if color_jitter:
        pixels = pixels * (1 + _noise(pixels, color_jitter, 1))
        grey = (pixels @ LUMA.to(pixels.device))[..., None]
        pixels = torch.lerp(grey, pixels, 1 + _noise(pixels, color_jitter, 1))
        pixels = torch.lerp(grey.mean(dim=(1, 2), keepdim=True), pixels, 1 + _noise(pixels, color_jitter, 1))
    return pixels.round().clamp(0, 255).to(torch.uint8).contiguous()


def _restain(pixels: torch.Tensor, strength: float) -> torch.Tensor:
    """As if another lab had stained it: more or less of each dye, and dyes of a slightly different hue."""
    stains = STAINS.to(pixels.device)
    amounts = torch.exp(_noise(pixels, strength, 3))[:, 0].transpose(1, 2)
    hues = stains + _noise(pixels, strength / 4, 9).reshape(-1, 3, 3)
    density = -torch.log((pixels + 1) / 256).flatten(1, 2)
    return (256 * torch.exp(-density @ (stains.inverse() @ (amounts * hues))) - 1).reshape(pixels.shape)


def _noise(batch: torch.Tensor, limit: float, values: int) -> torch.Tensor:
    return limit * (2 * torch.rand(len(batch), 1, 1, values, device=batch.device) - 1)
