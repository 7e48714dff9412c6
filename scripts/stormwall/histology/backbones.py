"""timm backbones, built from weights on disk so that compute nodes need no network."""

import shutil
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open
from timm.models.vision_transformer import Block, VisionTransformer

from stormwall.errors import InputError
from stormwall.io.files import atomic

# A head and the norm before it may be new.
HEAD_TENSORS = 4


def fetch_weights(name: str, path: str | Path) -> None:
    """Save the pretrained weights of a timm model as safetensors."""
    _check_name(name)
    source = timm.get_pretrained_cfg(name)
    if source is None or not source.hf_hub_id:
        raise InputError(f"timm has no pretrained weights for {name}; give a file under histology: weights")
    try:
        cached = hf_hub_download(source.hf_hub_id, "model.safetensors")
    except OSError as error:
        raise InputError(
            f"Could not download the weights of {name} ({error}). "
            "Run this rule where there is a network, or give a file under histology: weights"
        ) from error
    with atomic(path) as temporary:
        shutil.copyfile(cached, temporary)


def create_backbone(
    name: str, weights: str | Path | None, classes: int = 0, input_size: int = 224
) -> torch.nn.Module:
    """A model with a fresh head, or pooled features for `classes=0`. Without weights it starts at random."""
    _check_name(name)
    if weights and Path(weights).suffix != ".safetensors":
        raise InputError(f"{weights}: weights must be a .safetensors file, since other formats can run code")
    source = timm.get_pretrained_cfg(name)
    options = {"img_size": input_size} if source is not None and source.fixed_input_size else {}
    overlay = {"file": str(weights), "custom_load": False} if weights else None
    try:
        model = timm.create_model(
            name, pretrained=bool(weights), pretrained_cfg_overlay=overlay, num_classes=classes, **options
        )
        if weights:
            # timm passes over weights that the file lacks, which would leave them random without a word.
            with safe_open(weights, "pt") as file:
                absent = set(dict(model.named_parameters())) - set(file.keys())
            if len(absent) > HEAD_TENSORS:
                raise RuntimeError(f"it lacks {len(absent)} tensors, such as {min(absent)}")
    except (RuntimeError, SafetensorError) as error:
        raise InputError(f"{weights} does not hold weights for {name}: {str(error)[:300]}") from error
    _skip_unread_tokens(model)
    return model


def _skip_unread_tokens(model: torch.nn.Module) -> None:
    """A ViT's head reads only the class token, so the last block's dense layers need not compute the rest."""
    if type(model) is VisionTransformer and model.global_pool == "token" and type(model.blocks[-1]) is Block:
        for layer in (model.blocks[-1].attn.proj, model.blocks[-1].mlp):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])


def _check_name(name: str) -> None:
    if not timm.is_model(name):
        raise InputError(f"{name} is not a timm model name, such as resnet50 or vit_base_patch16_224")
