from stormwall.job import start_job

import shutil

import numpy as np
import pandas as pd

from stormwall.histology.dataset import PatchSet
from stormwall.histology.metrics import evaluate, worst_mistakes
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
predictions = pd.concat(map(read_result, job.input.predictions), ignore_index=True)
tables = evaluate(predictions)
for name, table in tables.items():
    write_result(table, job.output[name])

selected = tables["backbones"]["selected"].argmax()
shutil.copyfile(job.input.models[selected], job.output.model)
mistakes = worst_mistakes(predictions[predictions["backbone"] == tables["backbones"]["backbone"][selected]])
patches = PatchSet.open(job.input.pixels, job.input.labels, {})
pixels = patches.take(mistakes["patch"].to_numpy()) if len(mistakes) else np.empty((0, 1, 1, 3), np.uint8)
np.savez_compressed(
    job.output.mistakes, pixels=pixels, true=mistakes["class"], predicted=mistakes["predicted"]
)
write_result(pd.concat(map(read_result, job.input.summaries)), job.output.alignments)
