from stormwall.job import start_job

import pandas as pd

from stormwall.errors import InputError, about
from stormwall.histology.alignment import read_alignment, xenium_pixel_size
from stormwall.io.images import open_image, require_scale
from stormwall.io.tables import write_result

job = start_job(globals())
rows = []
for sample, row in job.params.sections.items():
    with about(f"sample {sample}"), open_image(row["he_image"]):
        scale = read_alignment(row["he_alignment"], xenium_pixel_size(row["path"])).microns_per_pixel
    rows.append((sample, "section", scale, ""))
for slide, row in job.params.slides.items():
    try:
        with open_image(row["path"], row["microns_per_pixel"]) as image:
            rows.append((slide, "slide", require_scale(image), ""))
    except InputError as error:
        print(f"Slide {slide} will be skipped: {error}")
        rows.append((slide, "slide", float("nan"), str(error)))
write_result(pd.DataFrame(rows, columns=["sample", "kind", "microns_per_pixel", "reason"]), job.output.table)
