from stormwall.job import start_job

from anndata import read_h5ad

from stormwall.deconvolution.proportions import read_fractions
from stormwall.deconvolution.reference import summarize
from stormwall.io.tables import write_result
from stormwall.subspots.fidelity import joint_umap, profile_scores, profile_table
from stormwall.subspots.split import make_subspots

job = start_job(globals())
spots, cells, truth = map(read_h5ad, (job.input.spots, job.input.reference, job.input.parts))
predicted = make_subspots(spots, read_fractions(job.input.rna), summarize(cells), job.params.weights)
profiles = profile_table(predicted, truth, cells)
write_result(profiles, job.output.profiles)
write_result(profile_scores(profiles), job.output.scores)
write_result(joint_umap(predicted, truth, job.params.seed), job.output.umap)
