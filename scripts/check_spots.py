from stormwall.job import start_job

from stormwall.boundary.check import check_spots
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
write_result(check_spots(job.params.samples, read_result(job.input.positions)), job.output.table)
