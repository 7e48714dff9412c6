from stormwall.job import start_job

from pathlib import Path

import pandas as pd

from stormwall.errors import about
from stormwall.histology.alignment import read_alignment, xenium_pixel_size
from stormwall.histology.classes import class_of_motif
from stormwall.histology.section import place_cells, refuse_off_tissue, write_patches
from stormwall.io.images import open_image
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
sample, settings = job.wildcards.sample, job.params.patches
cells = read_result(job.input.cells)
classes = class_of_motif(read_result(job.input.roles))
cells["class"] = cells["motif"].astype(str).map(classes).fillna(-1).astype("int8")
with about(f"sample {sample}"), open_image(job.input.image) as image:
    alignment = read_alignment(job.input.alignment, xenium_pixel_size(job.params.section))
    placement = place_cells(image, alignment, cells, job.params.window_um)
    refuse_off_tissue(placement, settings["min_on_tissue"], Path(job.log[0]).with_suffix(".jpg"))
    labels, summary = write_patches(
        placement, job.output.pixels, job.params.window_px, settings["per_section"], job.params.seed
    )
placement.overlay.save(job.output.overlay, quality=88)
write_result(labels.assign(sample=sample), job.output.labels)
write_result(pd.DataFrame([{"sample": sample, **summary}]), job.output.summary)
