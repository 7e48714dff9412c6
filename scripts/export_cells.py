from stormwall.job import start_job

from pathlib import Path

import anndata
import numpy as np

from stormwall.errors import about
from stormwall.exports.annotated import add_columns, add_graph, add_layers
from stormwall.exports.folders import image_frame, write_cell_folder
from stormwall.exports.layers import cell_layers, cohort_colors
from stormwall.graph.spatial import Graph
from stormwall.io.tables import read_result

job = start_job(globals())
section = anndata.read_h5ad(job.input.section)
types = read_result(job.input.cell_types)
barrier = read_result(job.input.barrier) if job.input.barrier else None
layers = cell_layers(read_result(job.input.cells), types, barrier, cohort_colors(*job.input.labels))

add_layers(section, layers)
add_graph(section, Graph.load(job.input.graph).adjacency(), job.params.neighbors)
if "cell_type" in layers:
    add_columns(section, {"cell_type_confidence": types["confidence"].to_numpy()})
if barrier is not None and "barrier" in layers:
    add_columns(section, {name: barrier[name].to_numpy() for name in ("hops", "detour")})
if job.input.embedding:
    section.obsm["X_stormwall"] = np.load(job.input.embedding)

with about(f"sample {job.wildcards.sample}"):
    frame = image_frame(section, job.params.source, job.input.alignment or None)
    write_cell_folder(Path(job.output.folder), section, layers, frame, job.params.spatialdata)
