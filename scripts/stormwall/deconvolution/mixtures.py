"""The paper's test of deconvolution: spots of known composition, pooled from single cells."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy import sparse

from stormwall.io.expression import row_totals
from stormwall.io.files import PathLike

log = logging.getLogger(__name__)

REGION_SHARES = {"Mal": 1000, "Bdy": 500, "nMal": 1000, "TLS": 250}
# The expected cells of each role; the types of one role share its part.
RECIPE = pd.DataFrame(
    {
        "Mal": [80, 7, 6, 3, 1, 3],
        "Bdy": [25, 27, 25, 8, 4, 11],
        "nMal": [0, 14, 13, 12, 5, 56],
        "TLS": [0, 6, 7, 44, 36, 7],
    },
    index=["tumor", "fibroblast", "myeloid", "t_cell", "b_cell", "other"],
)
CONCENTRATION = 8
DONOR_COLUMNS = ("patient", "donor_id", "donor", "sample", "orig.ident")


@dataclass(frozen=True)
class Mixtures:
    """`spots` has the true fractions in obsm (rna, cells); `parts` has each type's true counts per spot."""

    spots: AnnData
    parts: AnnData


def hold_out(cells: AnnData, rng: np.random.Generator) -> np.ndarray:
    """Which cells form the reference: half of the donors. A type left lopsided is halved at random."""
    types = cells.obs["cell_type"].to_numpy()
    column = next((name for name in DONOR_COLUMNS if name in cells.obs), None)
    donors = pd.factorize(cells.obs[column])[0] if column else np.zeros(len(types), int)
    names = np.unique(donors)
    splits = [np.isin(donors, rng.permutation(names)[: len(names) // 2]) for _ in range(20)]

    def smaller_side(split: np.ndarray) -> pd.Series:
        return 0.5 - (pd.Series(split).groupby(types).mean() - 0.5).abs()

    chosen = max(splits, key=lambda split: smaller_side(split).clip(upper=0.25).sum())
    lopsided = smaller_side(chosen).loc[lambda share: share < 0.1].index
    for name in lopsided:
        chosen[types == name] = rng.permutation((types == name).sum()) % 2 == 0
    log.info("Split by %s, but at random for: %s", column, ", ".join(lopsided) or "no type")
    return chosen


def spot_layout(spots: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A hexagonal grid in µm: a tumour in the middle, its boundary, and a lymphoid structure in a corner."""
    row, column = np.divmod(np.arange(spots), int(np.ceil(np.sqrt(spots))))
    column = 2 * column + row % 2
    xy = 100 * np.column_stack([column / 2, row * np.sqrt(3) / 2])
    sizes = {
        name: round(spots * share / sum(REGION_SHARES.values())) for name, share in REGION_SHARES.items()
    }
    region = np.full(spots, "nMal", dtype=object)
    outwards = np.argsort(np.hypot(*(xy - xy.mean(axis=0)).T), kind="stable")
    inner, edge, outer = np.split(outwards, np.cumsum([sizes["Mal"], sizes["Bdy"]]))
    region[inner], region[edge] = "Mal", "Bdy"
    region[outer[np.argsort(xy[outer].sum(axis=1), kind="stable")[: sizes["TLS"]]]] = "TLS"
    table = pd.DataFrame({"array_row": row, "array_col": column, "region": region})
    table["location"] = table["region"].where(table["region"] != "TLS", "nMal")
    return table.set_axis([f"spot{i}" for i in range(spots)]), xy


def recipe_shares(roles: pd.Series, regions: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Spots x types expected cell shares, scattered around each region's recipe."""
    means = RECIPE.loc[roles].div(roles.map(roles.value_counts()).to_numpy(), axis=0) + 1e-6
    means = (means / means.sum()).T.loc[regions].to_numpy()
    return pd.DataFrame([rng.dirichlet(CONCENTRATION * mean) for mean in means], regions.index, roles.index)


def section_shares(
    fractions: pd.DataFrame,
    location: pd.Series,
    roles: pd.Series,
    regions: pd.Series,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The paper's choice: the compositions of random real spots of the same region.

    The tenth of the nMal spots that is richest in lymphocytes stands for the lymphoid structure.
    """
    lymphoid = fractions[roles.index[roles.isin(["t_cell", "b_cell"])]].sum(axis=1)[location == "nMal"]
    pools = {name: fractions.index[location == name] for name in ("Mal", "Bdy", "nMal")}
    pools["TLS"] = lymphoid.nlargest(len(lymphoid) // 10).index
    arrays = {name: np.asarray(pool if len(pool) else fractions.index) for name, pool in pools.items()}
    return fractions.loc[[rng.choice(arrays[region]) for region in regions]].set_axis(regions.index)


def mix_cells(
    cells: AnnData,
    shares: pd.DataFrame,
    rng: np.random.Generator,
    max_umis: int = 5000,
    platform_sd: float = 0.5,
    cells_per_spot: tuple[int, int] = (6, 10),
) -> Mixtures:
    """Pool cells by `shares`, scale each gene by a log-normal platform effect, and thin to `max_umis`."""
    n, k = shares.shape
    sizes = rng.integers(*cells_per_spot, size=n, endpoint=True)
    drawn = rng.multinomial(sizes, shares.div(shares.sum(axis=1), axis=0).to_numpy())
    spot, kind = np.nonzero(drawn)
    part = np.repeat(np.arange(len(spot)), drawn[spot, kind])
    picked = np.empty(len(part), int)
    for code, name in enumerate(shares.columns):
        own = kind[part] == code
        picked[own] = rng.choice(np.flatnonzero(cells.obs["cell_type"] == name), own.sum())
    members = sparse.csr_matrix((np.ones(len(part), np.int32), (part, picked)), (len(spot), cells.n_obs))
    counts = members @ sparse.csr_matrix(cells.X, dtype=np.int32)

    platform = rng.lognormal(0, platform_sd, cells.n_vars)
    thinning = np.minimum(1, max_umis / np.bincount(spot, counts @ platform))
    factor = platform[counts.indices] * np.repeat(thinning[spot], np.diff(counts.indptr))
    copies = np.ceil(factor).astype(np.int64)
    counts.data = rng.binomial(counts.data * copies, factor / copies).astype(np.int32)
    counts.eliminate_zeros()

    rna = np.zeros((n, k))
    rna[spot, kind] = row_totals(counts)
    truth: Mapping[str, np.ndarray] = {"rna": rna, "cells": drawn}
    pooling = sparse.csr_matrix((np.ones(len(spot), np.int32), (spot, np.arange(len(spot)))))
    spots = AnnData(pooling @ counts, obs=shares[[]], var=cells.var[[]])
    for name, values in truth.items():
        spots.obsm[name] = pd.DataFrame(
            values / values.sum(axis=1, keepdims=True), shares.index, shares.columns
        )
    labels = pd.DataFrame({"barcode": shares.index[spot], "cell_type": shares.columns[kind]}).rename(
        index=str
    )
    return Mixtures(spots, AnnData(counts, obs=labels, var=cells.var[[]]))


def simulate_mixtures(
    cells: AnnData,
    roles: pd.Series,
    spots: int = 2750,
    max_umis: int = 5000,
    platform_sd: float = 0.5,
    section: tuple[pd.DataFrame, pd.Series] | None = None,
    seed: int = 0,
) -> tuple[Mixtures, AnnData]:
    """Mixtures, and a reference that shares no cell with them. `section` is its fractions and locations."""
    rng = np.random.default_rng(seed)
    in_reference = hold_out(cells, rng)
    layout, xy = spot_layout(spots)
    if section is None:
        shares = recipe_shares(roles, layout["region"], rng)
    else:
        shares = section_shares(*section, roles, layout["region"], rng)
    mixtures = mix_cells(cells[~in_reference], shares, rng, max_umis, platform_sd)
    mixtures.spots.obs = layout
    mixtures.spots.obsm["spatial"] = xy
    return mixtures, cells[in_reference].copy()


def write_spots(spots: AnnData, path: PathLike) -> None:
    """The truths go in as plain arrays, because HDF5 cannot name a column `T/NK`."""
    arrays = {name: np.asarray(truth) for name, truth in spots.obsm.items()}
    names = {"cell_types": list(spots.obsm["rna"].columns)}
    AnnData(spots.X, obs=spots.obs, var=spots.var, obsm=arrays, uns=dict(spots.uns) | names).write_h5ad(path)


def read_truths(path: PathLike) -> dict[str, pd.DataFrame]:
    spots = read_h5ad(path)
    names = spots.uns["cell_types"]
    return {kind: pd.DataFrame(spots.obsm[kind], spots.obs_names, names) for kind in ("rna", "cells")}
