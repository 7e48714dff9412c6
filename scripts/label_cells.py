from stormwall.job import start_job

import h5py
import numpy as np
import pandas as pd

from stormwall.graph.spatial import Graph
from stormwall.io.stored import cell_ids, positions
from stormwall.io.tables import write_result
from stormwall.motifs.labelling import label_cells
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
with h5py.File(job.input.section) as section:
    cells = pd.DataFrame({"cell_id": cell_ids(section)} | dict(zip("xy", positions(section).T, strict=True)))
clusters, graph = MotifModel.load(job.input.model).clusters, Graph.load(job.input.graph)
labels = label_cells(np.load(job.input.embedding), graph.adjacency(), clusters, job.params.tissue)
write_result(cells.join(labels), job.output.cells)
