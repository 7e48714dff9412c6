from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.reasons import stack
from stormwall.atlas.role_table import Roles
from stormwall.barrier.labelled import analyse_labels, read_labelled_cells
from stormwall.barrier.settings import Geometry
from stormwall.graph.spatial import spatial_graph
from stormwall.io.tables import write_result
from stormwall.stats.seeds import section_seed

job = start_job(globals())
cells, roles = read_labelled_cells(job.input.cells, job.input.cell_types), Roles.read(*job.input.roles)
seed = section_seed(job.params.seed, job.wildcards.sample)
summaries, tiles = [], []
for parameter, values in job.params.sweeps.items():
    for value in values:
        graph = job.params.graph | ({parameter: value} if parameter == "neighbors" else {})
        geometry = job.params.geometry | ({parameter: value} if parameter == "penalty" else {})
        adjacency = spatial_graph(cells[["x", "y"]].to_numpy(), **graph).adjacency()
        result = analyse_labels(
            cells, adjacency, roles, Geometry(**geometry), seed=seed, **job.params.sources
        )
        summaries.append({"parameter": parameter, "value": value} | result.summary)
        tiles.append(result.tiles.assign(parameter=parameter, value=value))
write_result(pd.DataFrame(summaries), job.output.summary)
write_result(stack(tiles, first=["parameter", "value"]), job.output.tiles)
