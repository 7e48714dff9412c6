"""The CPU engine: numba kernels under torch's autograd."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn import functional

from stormwall.motifs import kernels
from stormwall.motifs.attention import attention_kernels
from stormwall.motifs.patches import Patch
from stormwall.motifs.vgae import VGAE


class AttentionParameters(nn.Module):
    """The parameters of `GATv2Conv(inputs, channels, heads, edge_dim=1)`, under its names."""

    def __init__(self, inputs: int, channels: int, heads: int) -> None:
        super().__init__()
        width = heads * channels
        self.att = nn.Parameter(torch.empty(1, heads, channels))
        self.bias = nn.Parameter(torch.zeros(width))
        self.lin_l, self.lin_r = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.lin_edge = nn.Linear(1, width, bias=False)
        for weight in (self.att[0], self.lin_l.weight, self.lin_r.weight, self.lin_edge.weight):
            nn.init.xavier_uniform_(weight)
        for side in (self.lin_l, self.lin_r):
            # The kernels read one input's weights at a time, so store them together.
            side.weight = nn.Parameter(side.weight.detach().T.contiguous().T)


class FusedVGAE(VGAE):
    def attention_layer(self, inputs: int, channels: int, heads: int) -> nn.Module:
        return AttentionParameters(inputs, channels, heads)

    def posterior(self, patch: Patch, rng: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
        weight, bias = _projection([self.hidden])
        # The z-score's dense part is the same in every cell, so it folds into the bias.
        projected = _SparseProduct.apply(weight, bias + torch.from_numpy(patch.baseline) @ weight, patch)
        hidden = self._attend([self.hidden], projected, patch, rng)
        hidden = _Activation.apply(hidden, self.hidden.bias, self._dropout(hidden.shape, rng))
        # The mean and log sigma run as two heads of one layer.
        weight, bias = _projection([self.mean, self.log_sigma])
        both = self._attend([self.mean, self.log_sigma], torch.addmm(bias, hidden, weight), patch, rng)
        mean, log_sigma = both.chunk(2, dim=1)
        return mean + self.mean.bias, log_sigma + self.log_sigma.bias

    def _attend(
        self, layers: list[Any], projected: Tensor, patch: Patch, rng: np.random.Generator | None
    ) -> Tensor:
        att = torch.cat([layer.att[0] for layer in layers])
        edge = torch.cat([layer.lin_edge.weight.view(-1) for layer in layers])
        keep = self._dropout((len(patch.sources), len(att)), rng)
        return _Attention.apply(projected, att, edge, patch, keep)

    def _dropout(self, shape: tuple[int, int], rng: np.random.Generator | None) -> np.ndarray:
        rate, seed = (0.0, 0) if rng is None else (float(self.settings.dropout), int(rng.integers(2**32)))
        return kernels.dropout_factors(shape[0] * shape[1], rate, seed).reshape(shape)

    def squared_error(self, z: Tensor, patch: Patch) -> Tensor:
        """|H W - S|² for sparse S, expanded so that no cells-by-genes array is made."""
        last = self.decoder[2]
        hidden = functional.pad(self.decoder[1](self.decoder[0](z)), (0, 1), value=1.0)
        weight = torch.cat([last.weight, (last.bias - torch.from_numpy(patch.baseline))[:, None]], dim=1)
        return _SquaredError.apply(hidden, weight, patch) / (patch.n_cells * len(weight))

    def pair_scores(self, z: Tensor, pairs: np.ndarray) -> Tensor:
        return _PairScores.apply(z, pairs)


def _projection(layers: list[Any]) -> tuple[Tensor, Tensor]:
    sides = [layer.lin_l for layer in layers] + [layer.lin_r for layer in layers]
    return torch.cat([side.weight.T for side in sides], dim=1), torch.cat([side.bias for side in sides])


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


def _features_times(patch: Patch, dense: Tensor, start: Tensor) -> Tensor:
    features = patch.value_ends, patch.genes, patch.values
    return torch.from_numpy(kernels.sparse_product(*features, _array(dense), _array(start)))


def _transposed_features_times(patch: Patch, dense: Tensor) -> Tensor:
    features = patch.value_ends, patch.genes, patch.values
    return torch.from_numpy(kernels.transposed_product(*features, _array(dense), len(patch.baseline)))


class _SparseProduct(Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor, patch: Patch) -> Tensor:
        context.patch = patch
        return _features_times(patch, weight, bias)

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor, Tensor, None]:
        return _transposed_features_times(context.patch, d_out), d_out.sum(dim=0), None


class _SquaredError(Function):
    @staticmethod
    def forward(context: Any, hidden: Tensor, weight: Tensor, patch: Patch) -> Tensor:
        through_features = _features_times(patch, weight, torch.zeros(weight.shape[1]))
        half_d_hidden = torch.addmm(through_features, hidden, weight.T @ weight, beta=-1)
        context.save_for_backward(hidden, weight, half_d_hidden)
        context.patch = patch
        return (hidden * (half_d_hidden - through_features)).sum() + float(np.square(patch.values).sum())

    @staticmethod
    def backward(context: Any, d_error: Tensor) -> tuple[Tensor, Tensor, None]:
        hidden, weight, half_d_hidden = context.saved_tensors
        through_features = _transposed_features_times(context.patch, hidden)
        half_d_weight = torch.addmm(through_features, weight, hidden.T @ hidden, beta=-1)
        return 2 * d_error * half_d_hidden, 2 * d_error * half_d_weight, None


class _Attention(Function):
    @staticmethod
    def forward(
        context: Any, projected: Tensor, att: Tensor, edge: Tensor, patch: Patch, keep: np.ndarray
    ) -> Tensor:
        forward, context.kernel = attention_kernels(*att.shape)
        graph = patch.edge_ends, patch.sources, patch.weights
        inputs = *graph, keep, _array(projected), _array(att).ravel(), _array(edge)
        out, alpha = forward(*inputs)
        context.arrays, context.att_shape = (*inputs, out, alpha), att.shape
        return torch.from_numpy(out)

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        d_projected, d_att, d_edge = map(torch.from_numpy, context.kernel(*context.arrays, _array(d_out)))
        return d_projected, d_att.view(context.att_shape), d_edge, None, None


class _Activation(Function):
    @staticmethod
    def forward(context: Any, x: Tensor, bias: Tensor, factors: np.ndarray) -> Tensor:
        context.derivative = torch.from_numpy(factors)
        return torch.from_numpy(kernels.activate(_array(x), _array(bias), factors))

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor, Tensor, None]:
        d_x = context.derivative.mul_(d_out)
        return d_x, d_x.sum(dim=0), None


class _PairScores(Function):
    @staticmethod
    def forward(context: Any, z: Tensor, pairs: np.ndarray) -> Tensor:
        forward, context.kernel = kernels.pair_kernels(z.shape[1])
        context.arrays = _array(z), pairs
        return torch.from_numpy(forward(*context.arrays))

    @staticmethod
    def backward(context: Any, d_scores: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.kernel(*context.arrays, _array(d_scores))), None
