"""The variational graph autoencoder, apart from how its layers are computed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stormwall.motifs.patches import Patch
from stormwall.motifs.settings import ModelSettings


@dataclass
class Losses:
    reconstruction: Tensor
    edges: Tensor
    kl: Tensor


class VGAE(nn.Module, ABC):
    """Two GATv2 layers encode; a small network decodes expression, and inner products decode edges.

    Subclasses give the layers `hidden`, `mean` and `log_sigma` the parameters of torch-geometric's
    `GATv2Conv`, so weights move freely between them.
    """

    def __init__(self, n_genes: int, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        width = settings.heads * settings.channels
        self.hidden = self.attention_layer(n_genes, settings.channels, settings.heads)
        self.mean = self.attention_layer(width, settings.latent, 1)
        self.log_sigma = self.attention_layer(width, settings.latent, 1)
        self.decoder = nn.Sequential(
            nn.Linear(settings.latent, settings.decoder_width),
            nn.ReLU(),
            nn.Linear(settings.decoder_width, n_genes),
        )

    @abstractmethod
    def attention_layer(self, inputs: int, channels: int, heads: int) -> nn.Module: ...

    @abstractmethod
    def posterior(self, patch: Patch, rng: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
        """Each cell's mean and unclamped log sigma. Dropout is on when `rng` is given."""

    @abstractmethod
    def squared_error(self, z: Tensor, patch: Patch) -> Tensor:
        """Of the decoded expression, averaged over cells and genes."""

    @abstractmethod
    def pair_scores(self, z: Tensor, pairs: np.ndarray) -> Tensor: ...

    def to_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)

    def losses(self, patch: Patch, pairs: np.ndarray, rng: np.random.Generator | None = None) -> Losses:
        """With `rng`, a training draw; without, the losses at the posterior mean."""
        mean, log_sigma = self.posterior(patch, rng)
        log_sigma = log_sigma.clamp(*self.settings.log_sigma_range)
        sigma = log_sigma.exp()
        z = (
            mean
            if rng is None
            else mean + sigma * self.to_device(rng.standard_normal(mean.shape, np.float32))
        )
        signs = self.to_device(np.repeat(np.array([1, -1], np.float32), pairs.shape[1] // 2))
        return Losses(
            reconstruction=self.squared_error(z, patch),
            edges=-functional.logsigmoid(signs * self.pair_scores(z, pairs)).sum() / max(1, pairs.shape[1]),
            kl=(0.5 * (mean * mean + sigma * sigma - 1) - log_sigma).sum() / patch.n_cells,
        )

    def total(self, losses: Losses) -> Tensor:
        weights = self.settings
        return (
            weights.reconstruction_weight * losses.reconstruction
            + weights.edge_weight * losses.edges
            + weights.kl_weight * losses.kl
        )
