from stormwall.job import start_job

import numpy as np

from stormwall.motifs.embedding import embed
from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
model, section = MotifModel.load(job.input.encoder), ModelInput.open(job.input.section)
np.save(job.output.embedding, embed(section, model.weights, job.threads))
