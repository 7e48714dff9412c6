from stormwall.job import start_job

import csv
from pathlib import Path

from stormwall.devices import choose_device
from stormwall.motifs.inputs import StoredInputs
from stormwall.motifs.saved import MotifModel
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.motifs.training import train

job = start_job(globals())
sections, settings = StoredInputs(job.input.sections), ModelSettings(**job.params.model)
weights, history = train(
    sections,
    settings,
    TrainingSettings(**job.params.training),
    job.params.seed,
    choose_device(job.params.device),
    job.threads,
    # Not an output, because Snakemake deletes the outputs of a job that was killed.
    checkpoint=Path(job.output.encoder).with_name("checkpoint.safetensors"),
    code_version=job.params.code,
)
MotifModel(settings, weights).save(job.output.encoder)
with Path(job.output.loss).open("w", newline="") as file:
    table = csv.DictWriter(file, history[0], delimiter="\t", lineterminator="\n")
    table.writeheader()
    table.writerows(history)
