from stormwall.job import start_job

from pathlib import Path

import pandas as pd

from stormwall.histology.biomarkers import patient_means, slide_biomarkers
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
slides = pd.concat([read_result(Path(folder) / "slides.tsv") for folder in job.input.maps], ignore_index=True)
slides.insert(1, "patient", slides["slide"].map(job.params.patients))
slides = slide_biomarkers(slides, job.params.exclusion_sign)
write_result(slides, job.output.slides)
write_result(patient_means(slides[slides["status"] == "mapped"]), job.output.patients)
