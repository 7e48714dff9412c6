from stormwall.job import start_job

from pathlib import Path

import anndata

from stormwall.exports.annotated import add_spot_results
from stormwall.exports.folders import write_spot_folder
from stormwall.exports.layers import spot_layers
from stormwall.exports.tenx import loupe_categories, spread_over_bins
from stormwall.io.spots import read_placed
from stormwall.io.tables import read_result

job = start_job(globals())
spots = anndata.read_h5ad(job.input.spots)
locations = read_result(job.input.locations).set_index("barcode").loc[spots.obs_names]
locations = locations.rename_axis("barcode").reset_index()
proportions = read_result(job.input.proportions) if job.input.proportions else None
layers = spot_layers(locations, proportions)

add_spot_results(spots, locations, layers)
if proportions is not None:
    spots.obsm["proportions"] = proportions.set_index("barcode").reindex(spots.obs_names)

loupe = loupe_categories(spots.obs_names, layers)
if "bins" in spots.obs:
    bins = read_placed(job.params.source, job.params.microns_per_unit, values=False)
    if bins.uns["pitch_um"] < spots.uns["pitch_um"]:
        loupe = spread_over_bins(loupe, bins, spots.uns["pitch_um"])
write_spot_folder(Path(job.output.folder), spots, layers, loupe, job.params.spatialdata)
