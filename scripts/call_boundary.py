from stormwall.job import start_job

import anndata
import numpy as np
import pandas as pd

from stormwall.boundary.outline import outline_tables
from stormwall.boundary.section import find_boundary
from stormwall.errors import about
from stormwall.io.tables import write_result

job = start_job(globals())
spots = anndata.read_h5ad(job.input.spots)
morphology = np.load(job.input.morphology[0])["features"] if job.input.morphology else None
with about(f"sample {job.wildcards.sample}"):
    to_outline, outline = outline_tables(
        spots.obsm["pixels"], spots.uns["microns_per_pixel"], job.input.outline
    )
    result = find_boundary(spots, job.params.settings, job.params.override, morphology, job.params.seed)

locations = result.locations.join(to_outline)
locations[["image_x", "image_y"]] = spots.obsm["pixels"] * spots.uns["microns_per_pixel"]
summary = {"sample": job.wildcards.sample, **result.summary, "spots_read": spots.uns["spots_read"]}
summary["pitch_um"] = spots.uns["pitch_um"]
if job.input.outline:
    distances = locations.loc[locations["location"] == "Bdy", "outline_distance"]
    summary["outline_agreement"] = (distances <= spots.uns["pitch_um"]).mean()
write_result(locations.round(4), job.output.locations)
write_result(result.clusters.round(4), job.output.clusters)
write_result(result.copy_number, job.output.copy_number)
write_result(outline, job.output.outline)
write_result(pd.DataFrame([summary]).round(4), job.output.call)
