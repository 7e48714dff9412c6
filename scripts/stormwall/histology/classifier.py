"""A trained patch classifier: its file, and prediction at the precision that the hardware offers."""

import dataclasses
import json
import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from stormwall.errors import InputError
from stormwall.histology.backbones import create_backbone
from stormwall.histology.classes import CLASSES
from stormwall.histology.preprocess import Preprocess, View
from stormwall.io.files import atomic

log = logging.getLogger(__name__)

FORMAT = "stormwall-histology-1"
PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """`auto` is 16 bits where the hardware computes in them. Emulated, they are slower than 32."""
    if name == "auto" and device.type == "cuda":
        name = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif name == "auto":
        name = "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    log.info("precision: %s", name)
    return PRECISIONS[name]


class Classifier:
    def __init__(
        self,
        backbone: str,
        view: View,
        device: torch.device,
        precision: str = "auto",
        weights: str | Path | None = None,
    ) -> None:
        self.backbone, self.view, self.device = backbone, view, device
        self.dtype = choose_precision(precision, device)
        self.preprocess = Preprocess(view, device)
        network = create_backbone(backbone, weights, len(CLASSES), view.input_size)
        self.network = network.to(device, memory_format=torch.channels_last)

    def logits(self, windows: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            features = self.network.forward_features(self.preprocess(windows))
        # Sixteen bits would round close calls into ties.
        with torch.autocast(self.device.type, enabled=False):
            return self.network.forward_head(features.float())

    def predict(self, batches: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each window's class, and the probability that the model gives it."""
        self.network.eval()
        # Results stay on the device until the end, so a GPU never waits for the next batch to be sent.
        # One autocast region around the loop converts the weights once.
        with torch.no_grad(), torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32):
            chances = [self.logits(torch.from_numpy(batch)).softmax(dim=1) for batch in batches]
        confidence, classes = torch.cat(chances).max(dim=1)
        return classes.cpu().numpy().astype(np.int8), confidence.cpu().numpy()

    def tensors(self) -> dict[str, torch.Tensor]:
        """A copy of the weights, fit to be saved."""
        state = self.network.state_dict()
        return {
            name: value.cpu().clone(memory_format=torch.contiguous_format) for name, value in state.items()
        }

    def save(self, path: str | Path) -> None:
        about = {"format": FORMAT, "backbone": self.backbone, "classes": CLASSES}
        with atomic(path) as partial:
            metadata = {"stormwall": json.dumps(about | {"view": dataclasses.asdict(self.view)})}
            save_file(self.tensors(), partial, metadata)

    @classmethod
    def load(cls, path: str | Path, device: torch.device, precision: str = "auto") -> "Classifier":
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {}).get("stormwall", "{}"))
        except SafetensorError as error:
            raise InputError(f"{path} is not a safetensors file ({error})") from error
        if about.get("format") != FORMAT:
            raise InputError(f"{path} is not an H&E model in the format {FORMAT}")
        classifier = cls(about["backbone"], View(**about["view"]), device, precision)
        classifier.network.load_state_dict(load_file(path))
        return classifier
