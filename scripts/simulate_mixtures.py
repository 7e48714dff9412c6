from stormwall.job import start_job

from stormwall.deconvolution.mixtures import simulate_mixtures, write_spots
from stormwall.deconvolution.proportions import read_fractions
from stormwall.deconvolution.reference import read_reference, summarize
from stormwall.io.tables import read_result

job = start_job(globals())
cells = read_reference(job.input.reference, job.params.column)
roles = summarize(cells, job.params.roles).cell_types["role"]
section = None
if job.input.fractions:
    fractions = read_fractions(job.input.fractions[0])
    section = fractions, read_result(job.input.locations[0]).set_index("barcode")["location"][fractions.index]
mixtures, reference = simulate_mixtures(
    cells, roles, section=section, seed=job.params.seed, **job.params.recipe
)
write_spots(mixtures.spots, job.output.spots)
mixtures.parts.write_h5ad(job.output.parts)
reference.write_h5ad(job.output.reference)
