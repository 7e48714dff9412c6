from stormwall.job import start_job

from pathlib import Path

import numpy as np
import torch

from stormwall.devices import choose_device
from stormwall.histology.classifier import Classifier
from stormwall.histology.dataset import PatchSet, assign_splits
from stormwall.histology.preprocess import View
from stormwall.histology.training import Recipe, Training
from stormwall.io.tables import write_result

job = start_job(globals())
params, backbone = job.params, job.wildcards.backbone
patches = PatchSet.open(job.input.pixels, job.input.labels, params.patients)
splits = assign_splits(patches.table, **params.split, seed=params.seed)

torch.manual_seed(params.seed)
device = choose_device(params.device)
classifier = Classifier(backbone, View(**params.view), device, params.precision, job.input.weights or None)
recipe = Recipe(**params.training)
# Not an output, since Snakemake deletes those before it runs a job again.
checkpoint = Path(job.output.model).with_name("checkpoint.safetensors")
history = Training(classifier, patches, splits, recipe, params.seed).run(checkpoint)

held_out = np.flatnonzero(splits != "train")
predicted, confidence = classifier.predict(patches.batches(held_out, recipe.batch_size))
predictions = patches.table.iloc[held_out].assign(
    backbone=backbone, patch=held_out, split=splits[held_out], predicted=predicted, confidence=confidence
)
write_result(predictions, job.output.predictions)
write_result(history, job.output.history)
classifier.save(job.output.model)
checkpoint.unlink(missing_ok=True)
