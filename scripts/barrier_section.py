from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.role_table import Roles
from stormwall.barrier.labelled import analyse_labels, read_labelled_cells
from stormwall.barrier.settings import Geometry
from stormwall.graph.spatial import Graph
from stormwall.io.tables import write_result
from stormwall.stats.seeds import section_seed

job = start_job(globals())
cells, roles = read_labelled_cells(job.input.cells, job.input.cell_types), Roles.read(*job.input.roles)
adjacency, seed = Graph.load(job.input.graph).adjacency(), section_seed(job.params.seed, job.wildcards.sample)
result = analyse_labels(
    cells, adjacency, roles, Geometry(**job.params.geometry), seed=seed, **job.params.sources
)
write_result(pd.DataFrame([result.summary]), job.output.summary)
write_result(result.tiles, job.output.tiles)
write_result(result.gaps, job.output.gaps)
write_result(result.layers, job.output.layers)
write_result(result.null, job.output.null)
write_result(cells[["cell_id", "x", "y"]].join(result.cells), job.output.cells)
