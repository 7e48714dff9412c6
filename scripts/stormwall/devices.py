"""The choice between CPU and GPU."""

import logging

import torch

from stormwall.errors import InputError

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`, and log the choice."""
    has_gpu = torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise InputError(
            "the config asks for `device: cuda`, but this job sees no GPU. "
            "Check the GPU partition in the Slurm profile, or set `device: auto`."
        )
    if name != "cpu" and has_gpu:
        log.info("device: %s -> cuda (%s)", name, torch.cuda.get_device_name())
        return torch.device("cuda")
    log.info("device: %s -> cpu (%d threads)", name, torch.get_num_threads())
    return torch.device("cpu")
