from stormwall.job import start_job

import contextlib
from pathlib import Path

from anndata import read_h5ad

from stormwall.compare.fits import cluster_counts, save_fits
from stormwall.compare.peers import fit_peer, peer_input, require_peer

job = start_job(globals())
peer, settings = job.params.peer, job.params
require_peer(peer)
sections = peer_input([read_h5ad(path) for path in job.input.sections])
clusters = cluster_counts(settings.k, job.input.model)
with Path(job.log[0]).open("a") as log, contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
    fits = fit_peer(
        peer, sections, clusters, settings.settings, settings.seed, settings.algorithm, settings.device
    )
save_fits(fits, job.output.fits)
