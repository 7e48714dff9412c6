"""Head warm-up, then cosine fine-tuning with early stopping. A killed run goes on from its last epoch."""

import dataclasses
import hashlib
import json
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from stormwall.errors import InputError
from stormwall.histology.augment import augment
from stormwall.histology.classes import CLASSES
from stormwall.histology.classifier import Classifier
from stormwall.histology.dataset import PatchSet
from stormwall.histology.metrics import balanced_accuracy, confusion
from stormwall.histology.prefetch import prefetch
from stormwall.io.files import atomic

log = logging.getLogger(__name__)

RAMP_SHARE = 0.03


@dataclass(frozen=True)
class Recipe:
    """The config's `histology.training`, where each setting is explained."""

    warmup_epochs: int
    epochs: int
    patience: int
    patches_per_epoch: int | None
    batch_size: int
    head_learning_rate: float
    learning_rate: float
    weight_decay: float
    balance: str
    color_jitter: float
    stain_jitter: float


class Training:
    def __init__(
        self, classifier: Classifier, patches: PatchSet, splits: np.ndarray, recipe: Recipe, seed: int
    ) -> None:
        self.classifier, self.patches, self.recipe, self.seed = classifier, patches, recipe, seed
        self.labels = patches.table["class"].to_numpy(np.int64)
        self.train, self.validation = (np.flatnonzero(splits == name) for name in ("train", "validation"))
        counts = np.bincount(self.labels[self.train], minlength=len(CLASSES))
        log.info("training patches: %s", dict(zip(CLASSES, counts.tolist(), strict=True)))
        if np.count_nonzero(counts) < 2:
            raise InputError("the training patches are all of one class; check the motifs' roles")
        if not counts.all():
            log.warning("no training patch is %s", " or ".join(np.array(CLASSES)[counts == 0]))
        self.rarity = np.where(counts, counts.sum() / len(CLASSES) / np.maximum(counts, 1), 0)
        drawn = min(recipe.patches_per_epoch or len(self.train), 10 * len(self.train))
        self.steps = math.ceil(drawn / recipe.batch_size)
        network = classifier.network
        groups = [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)
        self.scaler = torch.amp.GradScaler(classifier.device.type, enabled=classifier.dtype == torch.float16)
        self.history: list[dict] = []
        self.best: dict[str, torch.Tensor] = {}

    def run(self, checkpoint: Path | None = None) -> pd.DataFrame:
        """Leave the classifier at its best epoch on validation, and return each epoch's figures."""
        identity = self._identity()
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint, identity)
        while not self._finished():
            self.train_epoch()
            if checkpoint and not self._finished():
                self._save(checkpoint, identity)
        self.classifier.network.load_state_dict(self.best)
        return pd.DataFrame(self.history)

    def _best_epoch(self) -> int:
        return int(np.argmax([epoch["validation_balanced_accuracy"] for epoch in self.history]))

    def _finished(self) -> bool:
        done, recipe = len(self.history), self.recipe
        if done >= recipe.warmup_epochs + recipe.epochs:
            return True
        return done > 0 and done - max(self._best_epoch() + 1, recipe.warmup_epochs) >= recipe.patience

    def _learning_rate(self, epoch: int, step: int) -> float:
        recipe = self.recipe
        if epoch < recipe.warmup_epochs:
            return recipe.head_learning_rate
        progress = ((epoch - recipe.warmup_epochs) * self.steps + step + 0.5) / (recipe.epochs * self.steps)
        # Adam's first steps are at full size in every weight, which would undo the pretraining.
        return recipe.learning_rate * min(1, progress / RAMP_SHARE) * (1 + math.cos(math.pi * progress)) / 2

    def _batches(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        shape = (self.steps, self.recipe.batch_size)
        if self.recipe.balance in ("sampling", "both"):
            chance = self.rarity[self.labels[self.train]]
            drawn = rng.choice(self.train, shape, p=chance / chance.sum())
        else:
            drawn = np.resize(rng.permutation(self.train), shape)
        return prefetch(lambda rows: (self.patches.take(rows), self.labels[rows]), drawn)

    def train_epoch(self) -> None:
        epoch = len(self.history)
        recipe, network, device = self.recipe, self.classifier.network, self.classifier.device
        # Seeding each epoch anew makes a resumed run equal to one that was never stopped.
        rng = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        warming_up = epoch < recipe.warmup_epochs
        network.train().requires_grad_(not warming_up)
        network.get_classifier().requires_grad_(True)
        weighted = recipe.balance in ("weights", "both")
        weights = torch.tensor(self.rarity, dtype=torch.float32, device=device) if weighted else None
        total = torch.zeros((), device=device)
        for step, (pixels, labels) in enumerate(self._batches(rng)):
            for group in self.optimizer.param_groups:
                group["lr"] = self._learning_rate(epoch, step)
            windows = augment(torch.from_numpy(pixels).to(device), recipe.color_jitter, recipe.stain_jitter)
            logits = self.classifier.logits(windows)
            loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels).to(device), weights)
            self.optimizer.zero_grad()
            self.scaler.scale(loss).backward()
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            self.scaler.step(self.optimizer)
            self.scaler.update()
            total += loss.detach()
        if not total.isfinite():
            raise InputError("the loss is no longer finite; lower `histology.training.learning_rate`")
        predicted = self.classifier.predict(self.patches.batches(self.validation, recipe.batch_size))[0]
        score = balanced_accuracy(confusion(self.labels[self.validation], predicted))
        row = {
            "epoch": epoch + 1,
            "phase": "head" if warming_up else "all",
            "loss": total.item() / self.steps,
        }
        self.history.append(row | {"validation_balanced_accuracy": score})
        log.info("epoch %d: loss %.3f, validation balanced accuracy %.3f", epoch + 1, row["loss"], score)
        if self._best_epoch() == epoch:
            self.best = self.classifier.tensors()

    def _identity(self) -> str:
        """A digest of all that decides the result, so that another run's checkpoint is never taken up."""
        view = dataclasses.asdict(self.classifier.view)
        digest = hashlib.sha256(json.dumps([dataclasses.asdict(self.recipe), view, self.seed]).encode())
        sample = self.patches.take(self.train[:: max(1, len(self.train) // 256)])
        for array in (self.labels, self.train, self.validation, sample):
            digest.update(array.tobytes())
        for tensor in self.classifier.tensors().values():
            digest.update(tensor.numpy().tobytes())
        return digest.hexdigest()

    def _save(self, path: Path, identity: str) -> None:
        parts = {"now": self.classifier.tensors(), "best": self.best}
        parts |= {str(index): state for index, state in self.optimizer.state_dict()["state"].items()}
        flat = {
            f"{part}/{key}": t.contiguous() for part, tensors in parts.items() for key, t in tensors.items()
        }
        progress = {"identity": identity, "history": self.history, "scaler": self.scaler.state_dict()}
        with atomic(path) as partial:
            save_file(flat, partial, {"progress": json.dumps(progress)})

    def _resume(self, path: Path, identity: str) -> None:
        with safe_open(path, "pt") as file:
            progress = json.loads(file.metadata()["progress"])
        if progress["identity"] != identity:
            log.info("the checkpoint is of other data or settings; starting again")
            return
        parts: dict[str, dict[str, torch.Tensor]] = {}
        for name, tensor in load_file(path).items():
            part, _, key = name.partition("/")
            # The fused optimiser needs its state laid out as the weights are.
            laid_out = tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
            parts.setdefault(part, {})[key] = laid_out.clone()
        self.classifier.network.load_state_dict(parts.pop("now"))
        self.best, self.history = parts.pop("best"), progress["history"]
        state = {int(index): tensors for index, tensors in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self.scaler.load_state_dict(progress["scaler"])
        log.info("resuming after epoch %d", len(self.history))
