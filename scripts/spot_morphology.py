from stormwall.job import start_job

import h5py
import numpy as np
import torch

from stormwall.boundary.morphology import image_scale, tile_features
from stormwall.errors import InputError, about
from stormwall.histology.backbones import create_backbone
from stormwall.io.files import atomic
from stormwall.io.images import open_image
from stormwall.io.spot_images import find_image

job = start_job(globals())
with h5py.File(job.input.spots) as file:
    pixels, microns_per_pixel = file["obsm/pixels"][:], file["uns/microns_per_pixel"][()]
torch.manual_seed(job.params.seed)
with about(f"sample {job.wildcards.sample}"):
    if not (path := job.params.image or find_image(job.params.folder)):
        raise InputError("its download has no tissue image. Set `boundary.morphology.enabled: false`.")
    scale = image_scale(path)
    model = create_backbone("resnet50", job.input.weights or None)
    with open_image(path) as image:
        side = job.params.tile_um / microns_per_pixel * scale
        features = tile_features(image, pixels * scale, side, job.params.tile_px, model)
        thumbnail, size_um = image.thumbnail(1500), np.array(image.size) / scale * microns_per_pixel
with atomic(job.output.morphology) as partial:
    np.savez_compressed(partial, features=features, thumbnail=thumbnail, size_um=size_um)
