from stormwall.job import start_job

from stormwall.histology.backbones import fetch_weights

job = start_job(globals())
fetch_weights(job.wildcards.backbone, job.output.weights)
