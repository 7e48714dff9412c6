"""The config's `model` and `training` sections. Their defaults and meanings are in config/config.yaml."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelSettings:
    heads: int
    channels: int
    latent: int
    decoder_width: int
    dropout: float
    log_sigma_range: list[float]
    reconstruction_weight: float
    edge_weight: float
    kl_weight: float
    clip: float
    directed: bool
    self_loops: bool
    focused_start: bool


@dataclass(frozen=True)
class TrainingSettings:
    engine: str
    patch_cells: int
    patches_per_step: int
    learning_rate: float
    warmup_steps: int
    gradient_norm: float
    weight_average: float
    max_steps: int
    held_out: float
    check_every: int
    patience: int | None
    min_gain: float
