"""Simulated tissues with planted regions that differ only in their mixture of cell states."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.spatial import KDTree

from stormwall.simulate.panel import expression_profiles
from stormwall.simulate.tissue import CELL_SPACING_UM, draw_counts, pack_cells

LAYOUTS = ("thin_layers", "small_islands", "batch_effects")
N_REGIONS = 6
# In cells: thin layers between thick ones.
_LAYER_WIDTHS = (12, 3, 10, 4, 12, 3)
_ISLAND_PITCH, _ISLAND_RADIUS = 13, 3.5


def simulate_regions(layout: str, sections: int = 3, cells: int = 2500, seed: int = 0) -> list[AnnData]:
    """Sections with six regions in `obs["region"]`. All have batch effects; one layout has strong ones."""
    rng = np.random.default_rng(seed)
    profiles = expression_profiles(200)
    states = rng.permutation(profiles.index)
    # Each region favours two states of its own, and draws the rest from a mixture common to all.
    mixtures = np.full((N_REGIONS, len(states)), 0.4 / len(states))
    for row in range(N_REGIONS):
        mixtures[row, 2 * row : 2 * row + 2] += (0.4, 0.2)
    batch_sd = 0.8 if layout == "batch_effects" else 0.2
    simulated = []
    for _ in range(sections):
        xy = pack_cells(cells, rng)
        region = _regions(layout, xy / CELL_SPACING_UM, rng)
        state = states[(rng.random(cells)[:, None] > mixtures.cumsum(axis=1)[region, :-1]).sum(axis=1)]
        effects = rng.lognormal(0, batch_sd, profiles.shape[1])
        counts = draw_counts(profiles * effects, state, 60 * rng.lognormal(0, batch_sd / 2), rng)
        obs = pd.DataFrame({"region": region.astype(str), "state": state}, index=np.arange(cells).astype(str))
        simulated.append(AnnData(counts, obs=obs, var=profiles.T[[]], obsm={"spatial": xy}))
    return simulated


def _regions(layout: str, xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = xy.max()
    if layout == "thin_layers":
        depth = xy[:, 1] + 2.5 * np.sin(xy[:, 0] / 7 + rng.uniform(0, 7))
        return np.searchsorted(np.cumsum(_LAYER_WIDTHS), depth % sum(_LAYER_WIDTHS))
    if layout == "small_islands":
        across = int(side // _ISLAND_PITCH)
        centres = (np.indices((across, across)).reshape(2, -1).T + 0.5) * side / across
        distance, island = KDTree(centres + rng.uniform(-2, 2, centres.shape)).query(xy)
        kinds = rng.permutation(np.resize(np.arange(2, N_REGIONS), len(centres)))
        return np.where(distance < _ISLAND_RADIUS, kinds[island], xy[:, 0] > side / 2)
    # Sections differ in how much of each region they hold, as real ones do.
    seeds = rng.uniform(0, side, (2 * N_REGIONS, 2))
    kinds = np.concatenate([np.arange(N_REGIONS), rng.integers(N_REGIONS, size=N_REGIONS)])
    return kinds[KDTree(seeds).query(xy)[1]]
