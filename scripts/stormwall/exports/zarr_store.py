"""A section as a SpatialData store."""

import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.errors import InputError
from stormwall.io.files import PathLike


def write_spatialdata(section: AnnData, path: PathLike, name: str, radius_um: float) -> None:
    """Circles in µm under `name`, and a table that annotates them by the input's ids."""
    try:
        from spatialdata import SpatialData, sanitize_table
        from spatialdata.models import ShapesModel, TableModel
    except ModuleNotFoundError:
        raise InputError(
            "`exports.spatialdata` needs one more package: pip install 'spatialdata>=0.9'"
        ) from None

    ids = section.obs_names.to_numpy(dtype=object)
    circles = ShapesModel.parse(
        np.asarray(section.obsm["spatial"], float), geometry=0, radius=radius_um, index=pd.Index(ids)
    )
    table = section.copy()
    table.uns.pop("spatialdata_attrs", None)
    table.obs["element"], table.obs["element_id"] = pd.Categorical([name] * len(ids)), ids
    sanitize_table(table)
    table = TableModel.parse(table, region=name, region_key="element", instance_key="element_id")
    SpatialData(shapes={name: circles}, tables={"table": table}).write(path)
