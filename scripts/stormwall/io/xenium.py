"""Xenium output folders of every version."""

import pandas as pd
from anndata import AnnData

from stormwall.io.layouts import Layout
from stormwall.io.positions import place, require_columns
from stormwall.io.tenx import read_matrix


def read_xenium(layout: Layout, values: bool = True) -> AnnData:
    if layout.cells.suffix == ".parquet":
        table = pd.read_parquet(layout.cells)
    else:
        table = pd.read_csv(layout.cells, converters={"cell_id": str})
    require_columns(table, ["cell_id", "x_centroid", "y_centroid"], layout.cells.name)
    # Ids are integers before version 1.3, and bytes in the parquet files of the versions after it.
    table.index = [
        name.decode() if isinstance(name, bytes) else str(name) for name in table["cell_id"].tolist()
    ]
    return place(read_matrix(layout.matrix, values), table, "x_centroid", "y_centroid", ("cell_area",))
