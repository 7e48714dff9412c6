from stormwall.job import start_job

import logging

import pandas as pd

from stormwall.io.tables import read_result, write_result
from stormwall.subspots.connectivity import connectivity, normalize, read_perturbations

job = start_job(globals())
query = read_result(job.input.query)
up, down = (list(query["gene"][query["direction"] == direction]) for direction in ("up", "down"))
if up and down:
    blocks = read_perturbations(job.input.signatures, job.input.gene_map or None)
    scores = pd.concat((connectivity(block, up, down) for block in blocks), ignore_index=True)
    table = normalize(scores, job.input.metadata or None)
else:
    reason = f"the boundary has {len(up)} raised and {len(down)} lowered genes, and connectivity needs both"
    logging.getLogger(__name__).warning(reason)
    table = pd.DataFrame({"not_available": [reason]})
write_result(table, job.output.drugs)
