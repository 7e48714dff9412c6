from stormwall.job import start_job

from anndata import read_h5ad

from stormwall.deconvolution.proportions import deconvolve, write_fractions
from stormwall.deconvolution.reference import reference_markers, summarize

job = start_job(globals())
spots, cells, seed = read_h5ad(job.input.spots), read_h5ad(job.input.reference), job.params.seed
signatures, markers = summarize(cells, job.params.roles), None
if job.wildcards.method == "dwls":
    from stormwall.subspots.embedding import cluster_spots

    spots.obs["cluster"], markers = cluster_spots(spots.X, seed), reference_markers(cells, signatures)
rna = deconvolve(spots, signatures, job.wildcards.method, markers=markers, seed=seed, **job.params.fit)
write_fractions(rna, job.output.rna)
