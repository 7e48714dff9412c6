from stormwall.job import start_job

import pandas as pd

from stormwall.errors import about
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section, write_section
from stormwall.io.tables import write_result

job = start_job(globals())
with about(f"sample {job.wildcards.sample}"):
    prefer_counts = job.params.expression in ("auto", "counts")
    cells = read_section(job.params.path, job.params.microns_per_unit, prefer_counts=prefer_counts)
    cells, tally = clean_section(cells, job.params.expression, **job.params.qc)
write_section(cells, job.output.section)
write_result(pd.DataFrame([{"sample": job.wildcards.sample} | tally]), job.output.qc)
