from stormwall.job import start_job

import h5py

from stormwall.compare.fits import by_section, cluster_cells, cluster_counts, save_fits
from stormwall.compare.given import read_embedding, stack_embeddings
from stormwall.errors import about
from stormwall.io.stored import cell_ids

job = start_job(globals())
settings, parts = job.params, []
with about(f"`compare.embeddings.{job.wildcards.method}`"):
    for path, section_path in zip(job.input.embeddings, job.input.sections, strict=True):
        with h5py.File(section_path) as section:
            parts.append(read_embedding(path, cell_ids(section)))
    embedding = stack_embeddings(parts)
labels = {
    scale: cluster_cells(embedding, k, settings.seed, settings.algorithm)
    for scale, k in cluster_counts(settings.k, job.input.model).items()
}
save_fits(by_section(embedding, labels, [len(part) for part in parts]), job.output.fits)
