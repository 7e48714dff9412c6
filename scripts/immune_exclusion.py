from stormwall.job import start_job

import logging

import pandas as pd

from stormwall.errors import InputError, NotAvailable
from stormwall.io.tables import read_result, write_result
from stormwall.subspots.exclusion import (
    compare_infiltration,
    exclusion_scores,
    marker_infiltration,
    read_infiltration,
)
from stormwall.survival.bulk import read_bulk
from stormwall.survival.clinical import read_clinical
from stormwall.survival.screen import screen

job = start_job(globals())
settings = job.params.settings
bulk = read_bulk(job.input.expression, next(iter(job.input.gene_map), None), settings["expression_scale"])
infiltration = (
    read_infiltration(job.input.infiltration) if job.input.infiltration else marker_infiltration(bulk)
)
if job.input.infiltration and not infiltration.index.isin(bulk.index).any():
    raise InputError(
        f"{job.input.infiltration} has none of the bulk cohort's patients, such as {bulk.index[0]}."
    )

tables = dict.fromkeys(job.output.keys(), pd.DataFrame())
try:
    scores = exclusion_scores(
        bulk, read_result(job.input.signature).query("direction == 'up'")["gene"], job.params.seed
    )
except NotAvailable as reason:
    logging.getLogger(__name__).warning("No immune-exclusion score: %s", reason)
    tables["scores"] = pd.DataFrame({"not_available": [str(reason)]})
else:
    tables["scores"] = scores.reset_index()
    tables["infiltration"], tables["infiltration_tests"] = compare_infiltration(scores, infiltration)
    if job.input.clinical:
        clinical = read_clinical(job.input.clinical, time_unit=settings["time_unit"])
        screens = {
            endpoint: screen(scores.to_frame(), clinical, endpoint, min_events=settings["min_events"])
            for endpoint in ("os", "pfs")
        }
        for name, part in (("survival", "tests"), ("curves", "curves"), ("left_out", "exclusions")):
            parts = {endpoint: getattr(result, part) for endpoint, result in screens.items()}
            tables[name] = pd.concat(parts, names=["endpoint"]).reset_index("endpoint")
for name, table in tables.items():
    write_result(table, job.output[name])
