from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.reasons import read_sections, stack
from stormwall.barrier.models import tile_models
from stormwall.barrier.summary import by_patient, excess_tests
from stormwall.io.tables import write_result

job = start_job(globals())
sheet, keys = pd.DataFrame(job.params.sheet)[["sample", "patient", "group"]], ["parameter", "value"]
samples, tiles = read_sections(job.input.summary, sheet), read_sections(job.input.tiles, sheet)
write_result(samples, job.output.samples)
models = [
    tile_models(part, **job.params.model).assign(parameter=p, value=v) for (p, v), part in tiles.groupby(keys)
]
write_result(stack(models, first=keys), job.output.models)
tests = [
    excess_tests(by_patient(part)).assign(parameter=p, value=v) for (p, v), part in samples.groupby(keys)
]
write_result(stack(tests, first=keys), job.output.excess)
