from stormwall.job import start_job

from stormwall.atlas.reasons import stack
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
write_result(
    stack(map(read_result, job.input.refits), first=["refit", "change", "seed", "patient"]), job.output.table
)
