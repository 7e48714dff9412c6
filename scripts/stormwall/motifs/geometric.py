"""The GPU engine: torch-geometric's own layers, in bf16, with features kept on the device."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATv2Conv

from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.patches import Patch
from stormwall.motifs.settings import ModelSettings
from stormwall.motifs.vgae import VGAE

log = logging.getLogger(__name__)
_ROWS_PER_UPLOAD = 8192


class GeometricVGAE(VGAE):
    """Nothing in a training step reads a value back, so the host runs ahead of the GPU."""

    def __init__(self, n_genes: int, settings: ModelSettings, device: torch.device) -> None:
        super().__init__(n_genes, settings)
        self.device = device
        self.bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self._resident: list[Tensor] = []
        self._latest: tuple[Patch, Tensor] | None = None
        self.to(device)

    def attention_layer(self, inputs: int, channels: int, heads: int) -> nn.Module:
        return GATv2Conv(
            inputs, channels, heads, dropout=self.settings.dropout, edge_dim=1, add_self_loops=False
        )

    def keep_resident(self, sections: Sequence[ModelInput], budget_bytes: int) -> None:
        """Upload every section's features in half precision, if they fit."""
        needed = sum(2 * section.n_cells * len(section.baseline) for section in sections)
        log.info(
            "features take %d MB: %s", needed >> 20, "resident" if needed <= budget_bytes else "streamed"
        )
        for section in sections if needed <= budget_bytes else ():
            features = section.features()
            starts = range(0, section.n_cells, _ROWS_PER_UPLOAD)
            parts = (
                self._dense(features[start : start + _ROWS_PER_UPLOAD], section.baseline) for start in starts
            )
            self._resident.append(torch.cat([part.half() for part in parts]))

    def to_device(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        return (
            tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor
        )

    def posterior(self, patch: Patch, rng: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
        self.train(rng is not None)
        if rng is not None:
            torch.manual_seed(int(rng.integers(2**63)))
        edges = self.to_device(np.stack([patch.sources, patch.targets()])).long()
        weights = self.to_device(patch.weights)[:, None]
        # Inference stays in float32, so that a saved model labels alike on every device.
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16 and self.training):
            hidden = functional.elu(self.hidden(self._features(patch), edges, weights))
            hidden = functional.dropout(hidden, self.settings.dropout, self.training)
            return self.mean(hidden, edges, weights).float(), self.log_sigma(hidden, edges, weights).float()

    def squared_error(self, z: Tensor, patch: Patch) -> Tensor:
        return functional.mse_loss(self.decoder(z), self._features(patch))

    def pair_scores(self, z: Tensor, pairs: np.ndarray) -> Tensor:
        first, second = self.to_device(pairs)
        return (z.index_select(0, first) * z.index_select(0, second)).sum(dim=1)

    def _features(self, patch: Patch) -> Tensor:
        if self._latest is None or self._latest[0] is not patch:
            if self._resident:
                features = self._resident[patch.section].index_select(0, self.to_device(patch.rows)).float()
            else:
                shape = (patch.n_cells, len(patch.baseline))
                features = self._dense(
                    sparse.csr_matrix((patch.values, patch.genes, patch.value_ends), shape), patch.baseline
                )
            self._latest = patch, features
        return self._latest[1]

    def _dense(self, matrix: sparse.csr_matrix, baseline: np.ndarray) -> Tensor:
        """Only the non-zero values cross to the device."""
        entries = matrix.tocoo()
        places = self.to_device(entries.row.astype(np.int64) * matrix.shape[1] + entries.col)
        dense = self.to_device(baseline).repeat(matrix.shape[0])
        return dense.index_add_(0, places, self.to_device(entries.data)).view(matrix.shape)
