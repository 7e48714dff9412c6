"""Which engine computes the model, and how it uses the job's threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from stormwall.motifs.fused import FusedVGAE
from stormwall.motifs.settings import ModelSettings
from stormwall.motifs.vgae import VGAE


def build_model(
    n_genes: int, settings: ModelSettings, device: torch.device, engine: str, seed: int = 0
) -> VGAE:
    """Both engines start from the same weights."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        fused = FusedVGAE(n_genes, settings)
    if settings.focused_start:
        _focus(fused)
    if engine == "auto" and device.type == "cpu":
        return fused
    # torch-geometric takes seconds to import, which a CPU job need not pay.
    from stormwall.motifs.geometric import GeometricVGAE

    model = GeometricVGAE(n_genes, settings, device)
    model.load_state_dict(fused.state_dict())
    return model


@torch.no_grad()
def _focus(model: VGAE) -> None:
    """Start where training from random weights arrives after a thousand steps or more.

    Half of the heads, and the mean, attend mostly to the cell itself, whose edge has the largest weight;
    and the posterior is narrow, so that its noise does not drown the first gradients.
    """
    heads = model.settings.heads
    for layer, bonus in (
        (model.hidden, 6.0 * (torch.arange(heads) < heads / 2)),
        (model.mean, torch.tensor([4.0])),
    ):
        att = layer.att[0]
        # The leaky ReLU passes 0.6 of a small input on average, so an edge of weight 1 scores `bonus` more.
        edge = att.sign() * bonus[:, None] / (0.6 * att.abs().sum(dim=1, keepdim=True))
        layer.lin_edge.weight.copy_(edge.view(-1, 1))
    model.log_sigma.bias.fill_(-2.0)
    for layer in (model.hidden.lin_l, model.hidden.lin_r, model.log_sigma.lin_l):
        layer.weight.mul_(0.3)


@contextmanager
def patch_mapper(model: VGAE, threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over patches. The fused engine gives each patch to one thread, so that results do not depend
    on the number of threads; torch-geometric spreads each operation over them instead.
    """
    before = torch.get_num_threads()
    fused = isinstance(model, FusedVGAE)
    torch.set_num_threads(1 if fused else threads)
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield pool.map if fused and threads > 1 else map
    finally:
        torch.set_num_threads(before)
