from stormwall.job import start_job

from stormwall.io.tables import read_result, write_result
from stormwall.survival.screen import ADVANCED, bootstrap, require_overlap, screen, with_bootstrap_summary

job = start_job(globals())
params = job.params
biomarkers = read_result(job.input.biomarkers).set_index("patient").drop(columns="slides")
clinical = read_result(job.input.clinical).set_index("patient")
require_overlap(biomarkers.index, clinical.index, "slide sheet")

result = screen(
    biomarkers, clinical, params.endpoint, ["all", ADVANCED], params.covariates, params.min_events
)
replicates = bootstrap(
    biomarkers, clinical, result.tests, params.endpoint, params.covariates, params.bootstrap, params.seed
)
tables = vars(result) | {"tests": with_bootstrap_summary(result.tests, replicates), "bootstrap": replicates}
for name, table in tables.items():
    write_result(table.rename(columns={"feature": "biomarker"}), job.output[name])
