from stormwall.job import start_job

from stormwall.compare.controls import pca_embedding
from stormwall.compare.fits import by_section, cluster_cells, cluster_counts, save_fits
from stormwall.motifs.inputs import StoredInputs

job = start_job(globals())
sections, settings = StoredInputs(job.input.sections), job.params
embedding = pca_embedding(sections, settings.dimensions, settings.hops, settings.seed)
labels = {
    scale: cluster_cells(embedding, k, settings.seed, settings.algorithm)
    for scale, k in cluster_counts(settings.k, job.input.model).items()
}
save_fits(by_section(embedding, labels, [section.n_cells for section in sections]), job.output.fits)
