from stormwall.job import start_job

from stormwall.io.tables import write_result
from stormwall.survival.clinical import read_clinical

job = start_job(globals())
patients = read_clinical(job.input.clinical, job.params.covariates, job.params.time_unit)
write_result(patients.reset_index(), job.output.table)
