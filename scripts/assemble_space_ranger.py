from stormwall.job import start_job

from stormwall.errors import about
from stormwall.io.spots import assemble_space_ranger

job = start_job(globals())
with about(f"sample {job.wildcards.sample}"):
    assemble_space_ranger(job.input.matrix, job.input.spatial, job.output.folder)
