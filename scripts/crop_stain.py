"""The H&E under one section, turned into the section's own frame for the panel that shows both."""

from stormwall.job import start_job

import numpy as np
import PIL.Image

from stormwall.errors import about
from stormwall.histology.alignment import read_alignment, xenium_pixel_size
from stormwall.io.files import atomic
from stormwall.io.images import open_image
from stormwall.io.tables import read_result

LONGEST_PX = 1500

job = start_job(globals())
xy = read_result(job.input.cells)[["x", "y"]].to_numpy()
low, span = xy.min(axis=0), np.ptp(xy, axis=0)
step_um = span.max() / LONGEST_PX
with about(f"sample {job.wildcards.sample}"), open_image(job.input.image) as image:
    alignment = read_alignment(job.input.alignment, xenium_pixel_size(job.params.section))
    corners = alignment.pixels(low + span * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    origin, shrink = corners.min(axis=0), max(step_um / alignment.microns_per_pixel, 1)
    size = np.ceil(np.ptp(corners, axis=0) / shrink).astype(int)
    crop = PIL.Image.fromarray(
        image.read(origin[0], origin[1], size[0] * shrink, size[1] * shrink, tuple(size))
    )
to_crop = np.column_stack([alignment.matrix[:, :2] * step_um, corners[0] - origin]) / shrink
turned = crop.transform(
    tuple(np.ceil(span / step_um).astype(int)),
    PIL.Image.Transform.AFFINE,
    tuple(to_crop.ravel()),
    PIL.Image.Resampling.BILINEAR,
    fillcolor="white",
)
with atomic(job.output.stain) as partial:
    turned.save(partial)
