from stormwall.job import start_job

from anndata import read_h5ad

from stormwall.deconvolution.proportions import cell_fractions, deconvolve, write_fractions
from stormwall.deconvolution.reference import Signatures
from stormwall.errors import about
from stormwall.io.tables import read_result

job = start_job(globals())
spots, signatures = read_h5ad(job.input.spots), Signatures.load(job.input.signatures)
if job.input.locations:
    spots.obs = read_result(job.input.locations).set_index("barcode").loc[spots.obs_names]
markers = read_result(job.input.markers)
with about(f"Sample {job.wildcards.sample}"):
    rna = deconvolve(
        spots, signatures, job.params.method, markers=markers, seed=job.params.seed, **job.params.fit
    )
write_fractions(rna, job.output.rna)
write_fractions(cell_fractions(rna, signatures), job.output.cells)
