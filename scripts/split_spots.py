from stormwall.job import start_job

from anndata import read_h5ad

from stormwall.deconvolution.proportions import read_fractions
from stormwall.deconvolution.reference import Signatures
from stormwall.subspots.regions import add_locations
from stormwall.subspots.split import make_subspots

job = start_job(globals())
spots = add_locations(read_h5ad(job.input.spots), job.input.locations)
signatures = Signatures.load(job.input.signatures)
subspots = make_subspots(spots, read_fractions(job.input.rna), signatures, job.params.weights)
subspots.obs = subspots.obs.join(spots.obs[["location", "ring"]], on="barcode")
subspots.write_h5ad(job.output.subspots)
