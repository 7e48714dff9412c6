from stormwall.job import start_job

from anndata import read_h5ad

from stormwall.deconvolution.comparators import COMPARATORS
from stormwall.deconvolution.proportions import write_fractions

job = start_job(globals())
fit = COMPARATORS[job.wildcards.method]
write_fractions(fit(read_h5ad(job.input.spots), read_h5ad(job.input.reference)), job.output.rna)
