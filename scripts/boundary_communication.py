from stormwall.job import start_job

import pandas as pd

from stormwall.io.tables import read_result, write_result
from stormwall.subspots.communication import communication

job = start_job(globals())
paths = dict(zip(job.params.samples, job.input.sections, strict=True))
pairs = {
    group: communication(
        paths, own[own["passed_qc"] & (own["ring"] != "")], seed=job.params.seed, **job.params.settings
    )
    for group, own in read_result(job.input.subspots).groupby("group", sort=False)
}
write_result(pd.concat(pairs, names=["group"]).reset_index("group"), job.output.communication)
