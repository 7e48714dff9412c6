from stormwall.job import start_job

from dataclasses import replace

import numpy as np
import pandas as pd

from stormwall.io.tables import read_result, write_result
from stormwall.motifs.clustering import cluster_pool
from stormwall.motifs.inputs import StoredInputs, training_scaling
from stormwall.motifs.pooling import pool_sections
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
sections = StoredInputs(job.input.sections)
pool = pool_sections(
    map(np.load, job.input.embeddings), sections, job.params.motifs["sample_cells"], job.params.seed
)
result = cluster_pool(pool, job.params.motifs, job.params.domains, job.params.seed)
replace(
    MotifModel.load(job.input.encoder),
    clusters=result.clusters,
    scaling=training_scaling(sections),
    genes=read_result(job.input.genes).query("used")["gene"].tolist(),
    expression=sorted({read_result(panel)["expression"].item() for panel in job.input.panels}),
    graph=job.params.graph,
).save(job.output.model)
write_result(result.stability, job.output.stability)
write_result(pd.DataFrame([result.summary]), job.output.summary)
