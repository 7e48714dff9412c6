from stormwall.job import start_job

from pathlib import Path

import pandas as pd

from stormwall.devices import choose_device
from stormwall.histology.classifier import Classifier
from stormwall.histology.inference import process_slide
from stormwall.io.tables import write_result

job = start_job(globals())
device = choose_device(job.params.device)
classifier = Classifier.load(job.input.model, device, job.params.precision)
# On a CPU the model needs the cores; a GPU needs them to read.
readers = max(1, job.threads - 1) if device.type == "cuda" else 1
folder = Path(job.output.folder)
outcomes = [
    process_slide(name, row, classifier, folder, job.params.min_tissue, readers)
    for name, row in job.params.slides.items()
]
write_result(pd.DataFrame(outcomes), folder / "slides.tsv")
