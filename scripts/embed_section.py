import numpy as np
import torch

from stormwall.job import start_job
from stormwall.motifs.embedding import embed
from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
model, section = MotifModel.load(job.input.encoder), ModelInput.open(job.input.section)
embedding = embed(section, model.weights, model.settings, torch.device("cpu"), threads=job.threads)
np.save(job.output.embedding, embedding)
