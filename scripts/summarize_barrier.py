from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.reasons import read_sections
from stormwall.barrier.models import modelled_tiles, tile_models
from stormwall.barrier.summary import by_patient, coverage_correlations, excess_tests
from stormwall.io.tables import write_result
from stormwall.stats.multiple import benjamini_hochberg

job = start_job(globals())
sheet = pd.DataFrame(job.params.sheet)[["sample", "patient", "group"]]
samples, tiles = read_sections(job.input.summary, sheet), read_sections(job.input.tiles, sheet)
samples.insert(
    samples.columns.get_loc("detour_excess_p") + 1,
    "detour_excess_q",
    benjamini_hochberg(samples["detour_excess_p"]),
)
tiles["modelled"] = tiles.index.isin(modelled_tiles(tiles, job.params.model["min_support"]).index)
patients = by_patient(samples)
write_result(samples, job.output.samples)
write_result(tiles, job.output.tiles)
write_result(patients, job.output.patients)
write_result(excess_tests(patients), job.output.excess)
write_result(tile_models(tiles, **job.params.model), job.output.models)
write_result(coverage_correlations(patients), job.output.correlations)
write_result(read_sections(job.input.gaps, sheet[["sample"]]), job.output.gaps)
write_result(read_sections(job.input.layers, sheet[["sample", "patient"]]), job.output.layers)
