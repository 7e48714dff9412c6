"""Every cell's place in the latent space, a chunk at a time."""

import numpy as np
import torch

from stormwall.motifs.engines import build_model, patch_mapper
from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.patches import with_halo
from stormwall.motifs.settings import ModelSettings

_CHUNK_CELLS = {"cpu": 4096, "cuda": 32768}


def embed(
    section: ModelInput,
    weights: dict[str, np.ndarray],
    settings: ModelSettings,
    device: torch.device,
    engine: str = "auto",
    threads: int = 1,
    chunk_cells: int | None = None,
) -> np.ndarray:
    """The posterior means. Chunks carry a halo, so the result is that of the whole graph at once."""
    model = build_model(len(section.baseline), settings, device, engine)
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    chunk_cells = chunk_cells or _CHUNK_CELLS[device.type]

    @torch.no_grad()
    def embed_chunk(start: int) -> np.ndarray:
        patch, inner = with_halo(section, start, min(start + chunk_cells, section.n_cells))
        return model.posterior(patch)[0][inner].cpu().numpy()

    with patch_mapper(model, threads) as mapper:
        return np.concatenate(list(mapper(embed_chunk, range(0, section.n_cells, chunk_cells))))
