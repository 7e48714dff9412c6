"""Joint training over a cohort's sections."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.optim.adam import adam

from stormwall.errors import InputError
from stormwall.io.files import atomic
from stormwall.motifs.engines import build_model, patch_mapper
from stormwall.motifs.holdout import held_out_blocks
from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.patches import Patch, PatchSampler, cut_patch
from stormwall.motifs.settings import ModelSettings, TrainingSettings

log = logging.getLogger(__name__)
Mapper = Callable[..., Iterator[Any]]
History = list[dict[str, float]]
_ADAM = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


class Trainer:
    """The state of one run. All randomness follows from the seed and the step, so it resumes exactly."""

    def __init__(
        self,
        sections: Sequence[ModelInput],
        model: ModelSettings,
        training: TrainingSettings,
        seed: int,
        device: torch.device,
    ) -> None:
        self.settings, self.seed = training, seed
        self.model = build_model(len(sections[0].baseline), model, device, training.engine, seed)
        if device.type == "cuda":
            self.model.keep_resident(sections, torch.cuda.mem_get_info()[0] // 2)
        self.parameters = list(self.model.parameters())
        # Adam's state is kept here, because its class takes over a second to import torch's compiler.
        self.moments = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.counts = [parameter.new_zeros(()) for parameter in self.parameters]
        self.average = [parameter.detach().clone() for parameter in self.parameters]
        self.best = [parameter.detach().clone() for parameter in self.parameters]
        self.step = 0
        self.history: History = []
        blocks = held_out_blocks([section.n_cells for section in sections], training.held_out, seed)
        self.sampler = PatchSampler(sections, blocks)
        self.held_out = held_out_patches(sections, blocks, model.directed, seed)

    def train_step(self, mapper: Mapper = map) -> Tensor:
        results = list(mapper(self._patch_gradient, range(self.settings.patches_per_step)))
        loss, gradients = results[0]
        for other_loss, others in results[1:]:
            loss = loss + other_loss
            torch._foreach_add_(gradients, others)
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient
        torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.gradient_norm, foreach=True)
        self.step += 1
        warmed = min(1, self.step / max(1, self.settings.warmup_steps))
        with torch.no_grad():
            state: tuple[list[Tensor], ...] = self.moments, self.squares, [], self.counts
            adam(self.parameters, gradients, *state, lr=warmed * self.settings.learning_rate, **_ADAM)
            # Early on, the average must not remember the random start.
            torch._foreach_lerp_(
                self.average, self.parameters, max(1 - self.settings.weight_average, 9 / (self.step + 8))
            )
        return loss

    def _patch_gradient(self, number: int) -> tuple[Tensor, list[Tensor]]:
        rng = np.random.default_rng([self.seed, self.step, number])
        patch = self.sampler.draw(self.settings.patch_cells, rng)
        losses = self.model.losses(patch, patch.labelled_pairs(rng, self.model.settings.directed), rng)
        loss = self.model.total(losses) / self.settings.patches_per_step
        gradients = torch.autograd.grad(loss, self.parameters)
        # The fused optimiser needs each gradient laid out as its parameter is.
        pairs = zip(self.parameters, gradients, strict=True)
        return loss.detach(), [torch.empty_like(parameter).copy_(gradient) for parameter, gradient in pairs]

    @torch.no_grad()
    def check(self, training_loss: float, mapper: Mapper = map) -> None:
        """Score the averaged weights on the held-out blocks, and keep them if they are the best so far."""
        if not np.isfinite(training_loss):
            raise InputError("training diverged. Lower `training.learning_rate`.")
        row = {"step": self.step, "training": training_loss}
        if self.held_out:
            current = [parameter.detach().clone() for parameter in self.parameters]
            torch._foreach_copy_(self.parameters, self.average)
            row |= held_out_losses(self.model, self.held_out, mapper)
            torch._foreach_copy_(self.parameters, current)
        self.history.append(row)
        if not self.stops_early or row["held_out"] == min(past["held_out"] for past in self.history):
            torch._foreach_copy_(self.best, self.average)
        log.info("step %d: %s", self.step, ", ".join(f"{name} {row[name]:.4f}" for name in list(row)[1:]))

    @property
    def stops_early(self) -> bool:
        return bool(self.held_out) and self.settings.patience is not None

    @property
    def finished(self) -> bool:
        patience = self.settings.patience or 0
        if self.stops_early and len(self.history) > patience:
            losses = [row["held_out"] for row in self.history]
            if min(losses[:-patience]) - min(losses[-patience:]) < self.settings.min_gain:
                return True
        return self.step >= self.settings.max_steps

    def best_weights(self) -> dict[str, np.ndarray]:
        names = [name for name, _ in self.model.named_parameters()]
        return {name: value.cpu().contiguous().numpy() for name, value in zip(names, self.best, strict=True)}

    def _state(self) -> dict[str, Tensor]:
        return {
            f"{name}.{number}": tensor.detach()
            for name in ("parameters", "average", "best", "moments", "squares", "counts")
            for number, tensor in enumerate(getattr(self, name))
        }

    def save(self, path: Path, run: str) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self._state().items()}
        with atomic(path) as partial:
            save_file(tensors, partial, {"run": run, "history": json.dumps(self.history)})

    def resume(self, path: Path, run: str) -> None:
        with safe_open(path, "pt") as saved:
            if saved.metadata()["run"] != run:
                log.info("the checkpoint is from other data, settings or code: starting afresh")
                return
            for name, tensor in self._state().items():
                tensor.copy_(saved.get_tensor(name))
            self.history = json.loads(saved.metadata()["history"])
        self.step = int(self.history[-1]["step"])
        log.info("resuming from step %d", self.step)


def train(
    sections: Sequence[ModelInput],
    model: ModelSettings,
    training: TrainingSettings,
    seed: int,
    device: torch.device,
    threads: int = 1,
    checkpoint: Path | None = None,
    code_version: str = "",
) -> tuple[dict[str, np.ndarray], History]:
    """Return the weights and the loss curve. A `checkpoint` of the same run is resumed, then removed."""
    trainer = Trainer(sections, model, training, seed, device)
    run = _fingerprint(sections, [asdict(model), asdict(training), seed, code_version]) if checkpoint else ""
    if checkpoint and checkpoint.exists():
        trainer.resume(checkpoint, run)
    with patch_mapper(trainer.model, threads) as mapper:
        while not trainer.finished:
            steps = min(training.check_every, training.max_steps - trainer.step)
            loss = torch.stack([trainer.train_step(mapper) for _ in range(steps)]).mean()
            trainer.check(float(loss), mapper)
            if checkpoint:
                trainer.save(checkpoint, run)
    if checkpoint:
        checkpoint.unlink()
    return trainer.best_weights(), trainer.history


def held_out_patches(
    sections: Sequence[ModelInput], blocks: list[list[range]], directed: bool, seed: int
) -> list[tuple[Patch, np.ndarray]]:
    """Each held-out block with its fixed edges and negatives."""
    rng = np.random.default_rng(seed)
    patches = [
        cut_patch(sections[number], np.array(rows), number)
        for number, own in enumerate(blocks)
        for rows in own
    ]
    return [(patch, patch.labelled_pairs(rng, directed)) for patch in patches]


def held_out_losses(
    model: Any, patches: list[tuple[Patch, np.ndarray]], mapper: Mapper = map
) -> dict[str, float]:
    @torch.no_grad()
    def score(item: tuple[Patch, np.ndarray]) -> list[float]:
        losses = model.losses(*item)
        return [float(loss) for loss in (model.total(losses), losses.reconstruction, losses.edges, losses.kl)]

    means = np.average(list(mapper(score, patches)), axis=0, weights=[patch.n_cells for patch, _ in patches])
    return dict(zip(("held_out", "reconstruction", "edges", "kl"), means.tolist(), strict=True))


def _fingerprint(sections: Sequence[ModelInput], settings: list[Any]) -> str:
    digest = hashlib.sha256(json.dumps(settings).encode())
    for section in sections:
        for array in (section.gene_mean, section.gene_sd, section.edge_ends, section.xy):
            digest.update(array)
    return digest.hexdigest()
