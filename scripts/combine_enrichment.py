from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.compartments import combine_sections, find_compartments
from stormwall.atlas.reasons import or_reason, read_sections, with_values
from stormwall.io.tables import write_result

job = start_job(globals())
sheet, settings = pd.DataFrame(job.params.sheet)[["sample", "patient"]], job.params
sections = read_sections(job.input.pairs, sheet)
cohort = combine_sections(sections, ["motif_a", "motif_b"])
write_result(sections, job.output.sections)
write_result(cohort, job.output.cohort)
compartments = or_reason(lambda: find_compartments(cohort, settings.cluster_on, settings.compartments))
write_result(compartments, job.output.compartments)
layers, keys = read_sections(job.input.interface, sheet), ["tumor_motif", "motif_a", "motif_b"]
write_result(or_reason(lambda: combine_sections(with_values(layers, "p"), keys), keys), job.output.interface)
