from stormwall.job import start_job

import numpy as np
import pandas as pd

from stormwall.graph.spatial import Graph
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
graphs = [
    {
        "edges": len(graph.indices) // 2,
        "median_edge_um": float(np.median(graph.lengths)),
        "long_edges_dropped": graph.long_edges_dropped,
        "isolated_cells": int((np.diff(graph.indptr) == 0).sum()),
    }
    for graph in map(Graph.load, job.input.graphs)
]
cells = pd.concat(map(read_result, job.input.qc), ignore_index=True)
write_result(cells.join(pd.DataFrame(graphs)), job.output.table)
