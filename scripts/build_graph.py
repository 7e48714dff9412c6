from stormwall.job import start_job

import h5py

from stormwall.graph.spatial import spatial_graph

job = start_job(globals())
with h5py.File(job.input.section) as section:
    spatial_graph(section["obsm/spatial"][:], **job.params.graph).save(job.output.graph)
