"""One simulated section: nests, shells, vessels and lymphoid aggregates in loose stroma."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.spatial import KDTree

from stormwall.simulate.panel import ACTIVATED_MATRIX, expression_profiles

CELL_SPACING_UM = 10.5
_NEST_PITCH_UM = 320.0

# Per niche: the planted motif, and the mixture of cell states.
NICHES: dict[str, tuple[str, dict[str, float]]] = {
    "nest_stem": ("tumor", {"Tumor: stem": 0.88, "Tumor: cycling": 0.11, "Macrophage": 0.01}),
    "nest_cycling": ("tumor", {"Tumor: cycling": 0.88, "Tumor: stem": 0.11, "Macrophage": 0.01}),
    "nest_inflamed": ("tumor", {"Tumor: inflamed": 0.9, "Tumor: stem": 0.08, "Macrophage": 0.02}),
    "gland": ("epithelium", {"Epithelial": 0.98, "CD8 T": 0.02}),
    "shell": ("barrier", {"CAF": 0.95, "Macrophage": 0.05}),
    "hub": ("effector", {"CD8 T": 0.85, "CD4 T": 0.08, "Macrophage": 0.07}),
    "vessel": ("vascular", {"Endothelial": 0.7, "Pericyte": 0.3}),
    "aggregate": ("immune", {"B": 0.6, "CD4 T": 0.3, "Plasma": 0.1}),
    "stroma": (
        "stroma",
        {"Fibroblast": 0.64, "Macrophage": 0.17, "CD8 T": 0.08, "Plasma": 0.08, "Mast": 0.03},
    ),
}


def simulate_section(
    cells: int = 3000,
    seed: int = 0,
    *,
    tissue: str = "tumor",
    genes: int = 200,
    completeness: float = 0.7,
    shell_um: float = 30.0,
    matrix_activation: float = 1.0,
    depth: float = 80.0,
    gene_effects: np.ndarray | float = 1.0,
) -> AnnData:
    """Counts with `obs` columns `cell_type`, `niche` and `motif`, and coordinates in µm.

    `completeness` is the mean share of a nest's outline that its shell covers. `gene_effects` multiply
    each gene in every cell, as a patient or a batch does.
    """
    rng = np.random.default_rng(seed)
    xy = pack_cells(cells, rng)
    niche = _lay_out(xy, rng, tissue, completeness, shell_um)
    profiles = expression_profiles(genes) * gene_effects
    profiles.loc["CAF", ACTIVATED_MATRIX] *= matrix_activation
    state = np.empty(cells, object)
    for name, (_, mixture) in NICHES.items():
        state[niche == name] = rng.choice(list(mixture), (niche == name).sum(), p=list(mixture.values()))
    obs = pd.DataFrame(
        {
            "cell_type": pd.Categorical([name.partition(":")[0] for name in state]),
            "niche": pd.Categorical(niche),
            "motif": pd.Categorical([NICHES[name][0] for name in niche]),
        },
        index=_xenium_ids(cells),
    )
    counts = draw_counts(profiles, state, depth, rng)
    return AnnData(counts, obs=obs, var=pd.DataFrame(index=profiles.columns), obsm={"spatial": xy})


def pack_cells(cells: int, rng: np.random.Generator) -> np.ndarray:
    """A jittered square of cells that, like real ones, never overlap."""
    rows, columns = np.divmod(np.arange(cells), int(np.ceil(np.sqrt(cells))))
    lattice = np.column_stack([columns + 0.5 * (rows % 2), rows])
    return CELL_SPACING_UM * (2 + lattice + rng.uniform(-0.3, 0.3, (cells, 2)))


def _lay_out(
    xy: np.ndarray, rng: np.random.Generator, tissue: str, completeness: float, shell_um: float
) -> np.ndarray:
    low, side = xy.min(), np.ptp(xy)
    across = max(1, round(side / _NEST_PITCH_UM))
    pitch = side / across

    def grid(offset_x: float, offset_y: float) -> np.ndarray:
        steps = np.indices((across, across)).reshape(2, -1).T + np.array([offset_x, offset_y])
        return low + pitch * (steps + rng.uniform(-0.04, 0.04, steps.shape))

    niche = np.full(len(xy), "stroma", object)
    small_structures = [("aggregate", 0.93, 0.93, 0.17), ("hub", 0.9, 0.4, 0.12), ("hub", 0.4, 0.9, 0.1)]
    small_structures += [
        ("vessel", 0.08, 0.78, 0.075),
        ("vessel", 0.78, 0.08, 0.075),
        ("vessel", 0.08, 0.08, 0.07),
    ]
    for name, offset_x, offset_y, radius in small_structures:
        niche[KDTree(grid(offset_x, offset_y)).query(xy)[0] < radius * pitch] = name

    centres = grid(0.43, 0.43)
    distance, nest = KDTree(centres).query(xy)
    angle = np.arctan2(*(xy - centres[nest]).T)
    phase, gap_start = rng.uniform(0, 2 * np.pi, (2, len(centres)))
    radius = pitch * rng.uniform(0.22, 0.27, len(centres))[nest] * (1 + 0.1 * np.sin(3 * angle + phase[nest]))
    inside = distance < radius
    if tissue == "normal":
        niche[inside] = "gland"
        completeness *= 0.25
    else:
        kinds = rng.permutation(np.resize(["nest_stem", "nest_cycling", "nest_inflamed"], len(centres)))
        niche[inside] = kinds[nest[inside]]
    covered = completeness + min(completeness, 1 - completeness, 0.25) * rng.uniform(-1, 1, len(centres))
    in_arc = (angle - gap_start[nest]) % (2 * np.pi) < 2 * np.pi * covered[nest]
    niche[~inside & (distance < radius + shell_um) & in_arc] = "shell"
    return niche


def draw_counts(
    profiles: pd.DataFrame, state: np.ndarray, depth: float, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Draw transcripts one by one, so that a large panel is never dense."""
    totals = rng.poisson(depth * rng.lognormal(-0.1, 0.45, len(state)))
    members, blocks = [], []
    for name, profile in profiles.iterrows():
        rows = np.flatnonzero(state == name)
        ends = np.concatenate([[0], np.cumsum(totals[rows])])
        # A shuffled bag of genes is several times quicker than weighted draws.
        bag = rng.choice(len(profile), 200_000, p=profile / profile.sum()).astype(np.int32)
        transcripts = bag[rng.integers(len(bag), size=ends[-1], dtype=np.int32)]
        block = sparse.csr_matrix(
            (np.ones(ends[-1], np.float32), transcripts, ends), (len(rows), len(profile))
        )
        block.sum_duplicates()
        members.append(rows)
        blocks.append(block)
    return sparse.vstack(blocks, "csr")[np.argsort(np.concatenate(members))]


def _xenium_ids(cells: int) -> list[str]:
    letters = str.maketrans("0123456789abcdef", "abcdefghijklmnop")
    return [f"{number:08x}".translate(letters) + "-1" for number in range(cells)]
