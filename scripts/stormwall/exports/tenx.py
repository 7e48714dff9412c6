"""Label tables for 10x Genomics' viewers: Xenium Explorer and Loupe Browser."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.exports.layers import Layer
from stormwall.io.files import PathLike, atomic
from stormwall.io.spots import pool_bins
from stormwall.io.tables import spreadsheet_safe


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    with atomic(path) as partial:
        spreadsheet_safe(table).to_csv(partial, index=False)


def explorer_groups(cell_ids: Sequence[str], layer: Layer) -> pd.DataFrame:
    colors = np.array(layer.colors)[layer.labels.codes]
    return pd.DataFrame({"cell_id": cell_ids, "group": layer.labels, "color": colors})


def loupe_categories(barcodes: Sequence[str], layers: Mapping[str, Layer]) -> pd.DataFrame:
    return pd.DataFrame({"Barcode": barcodes} | {name: layer.labels for name, layer in layers.items()})


def spread_over_bins(categories: pd.DataFrame, bins: AnnData, pooled_pitch_um: float) -> pd.DataFrame:
    """Loupe knows Visium HD's own bins, so each gets the labels of the block that it was pooled into."""
    # Pooling an identity matrix leaves each block's members in its row.
    members = AnnData(
        sparse.identity(bins.n_obs, np.float32, format="csr"),
        obs=bins.obs,
        obsm=dict(bins.obsm),
        uns=bins.uns,
    )
    blocks = pool_bins(members, round(pooled_pitch_um / bins.uns["pitch_um"]))
    block, member = blocks.X.nonzero()
    owners = pd.DataFrame({"Barcode": blocks.obs_names[block], "bin": bins.obs_names[member]})
    spread = owners.merge(categories, on="Barcode").drop(columns="Barcode")
    return spread.rename(columns={"bin": "Barcode"})
