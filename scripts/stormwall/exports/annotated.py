"""A section as one AnnData, under the keys that scanpy and squidpy look for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.exports.layers import Layer
from stormwall.io.files import PathLike, atomic

_HELD_ELSEWHERE = ("barcode", "x", "y", "umap_1", "umap_2", "total_counts")


def add_columns(section: AnnData, columns: Mapping[str, Any]) -> None:
    """Add columns to `obs`. A column of the input with the same name is kept as `NAME_input`."""
    for name, values in columns.items():
        kept = name
        while kept in section.obs:
            kept += "_input"
        section.obs = section.obs.rename(columns={name: kept})
        section.obs[name] = values


def add_layers(section: AnnData, layers: Mapping[str, Layer]) -> None:
    add_columns(section, {name: layer.labels for name, layer in layers.items()})
    section.uns.update({f"{name}_colors": np.array(layer.colors) for name, layer in layers.items()})


def add_graph(section: AnnData, adjacency: sparse.spmatrix, neighbors: int) -> None:
    """As `squidpy.gr.spatial_neighbors` leaves it, with distances in µm."""
    links = sparse.csr_matrix(adjacency, dtype=np.float32)
    xy = section.obsm["spatial"]
    lengths = np.hypot(*(np.repeat(xy, np.diff(links.indptr), axis=0) - xy[links.indices]).T)
    section.obsp["spatial_connectivities"] = links
    section.obsp["spatial_distances"] = sparse.csr_matrix(
        (lengths.astype(np.float32), links.indices, links.indptr), links.shape
    )
    section.uns["spatial_neighbors"] = {
        "connectivities_key": "spatial_connectivities",
        "distances_key": "spatial_distances",
        "params": {"n_neighbors": neighbors, "coord_type": "generic"},
    }


def add_spot_results(spots: AnnData, locations: pd.DataFrame, layers: Mapping[str, Layer]) -> None:
    add_layers(spots, layers)
    others = locations.drop(columns=[*_HELD_ELSEWHERE, *layers], errors="ignore")
    add_columns(spots, {name: _storable(values) for name, values in others.items()})
    spots.obsm["X_umap"] = locations[["umap_1", "umap_2"]].to_numpy()
    add_graph(spots, spots.obsp.pop("lattice"), 6 if spots.uns["grid"] == "hexagonal" else 4)


def _storable(values: pd.Series) -> Any:
    return values.to_numpy() if pd.api.types.is_numeric_dtype(values) else pd.Categorical(values)


def write_h5ad(section: AnnData, path: PathLike) -> None:
    """With plain string arrays, which every version of anndata reads, as do its ports to R."""
    for table in (section.obs, section.var):
        table.index = table.index.astype(object)
        for name, values in table.select_dtypes(["object", "string", "category"]).items():
            labels = values.astype("category").cat
            if pd.api.types.is_string_dtype(labels.categories):
                table[name] = labels.rename_categories(labels.categories.astype(object))
    with atomic(path) as partial:
        section.write_h5ad(partial)
