"""The saved model: one safetensors file, so opening it runs no code."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from stormwall.errors import InputError
from stormwall.io.files import PathLike, atomic
from stormwall.motifs.settings import ModelSettings

FORMAT = "stormwall-motif-model"
FORMAT_VERSION = 1
_ARRAY_GROUPS = ("weights", "scaling", "clusters")


@dataclass(frozen=True)
class MotifModel:
    """A trained encoder and, once clustered, its genes, motifs and domains.

    Every section is z-scored by its own statistics; `scaling` records those of the training sections.
    """

    settings: ModelSettings
    weights: dict[str, np.ndarray]
    scaling: dict[str, np.ndarray] = field(default_factory=dict)
    clusters: dict[str, np.ndarray] = field(default_factory=dict)
    genes: list[str] = field(default_factory=list)
    expression: list[str] = field(default_factory=list)
    graph: dict[str, Any] = field(default_factory=dict)

    def check_fits(self, expression: str, graph: dict[str, Any]) -> None:
        """Refuse a section or a graph on which the motif numbers would not mean the same."""
        if not self.clusters:
            raise InputError("the saved file is an encoder without motifs. Give model.safetensors instead.")
        if expression not in self.expression:
            raise InputError(
                f"its expression is `{expression}`, but the model was trained on {self.expression}"
            )
        if graph != self.graph:
            raise InputError(f"the saved model needs the setting `graph: {json.dumps(self.graph)}`")

    @property
    def model_id(self) -> str:
        """Changes whenever the motif numbers could."""
        return hashlib.sha256(self.clusters["motif_centroids"].tobytes()).hexdigest()[:12]

    def save(self, path: PathLike) -> None:
        arrays = {
            f"{group}/{name}": np.array(array, order="C")
            for group in _ARRAY_GROUPS
            for name, array in getattr(self, group).items()
        }
        about = {
            "version": FORMAT_VERSION,
            "genes": self.genes,
            "expression": self.expression,
            "graph": self.graph,
        }
        with atomic(path) as partial:
            save_file(arrays, partial, {FORMAT: json.dumps(about | {"settings": asdict(self.settings)})})

    @classmethod
    def load(cls, path: PathLike) -> "MotifModel":
        try:
            with safe_open(path, "np") as file:
                about = json.loads((file.metadata() or {})[FORMAT])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError, KeyError) as error:
            raise InputError(f"{path} is not a stormwall motif model ({error})") from error
        if about["version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format version {about['version']}: upgrade stormwall to open it")
        weights, scaling, clusters = (
            {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{group}/")}
            for group in _ARRAY_GROUPS
        )
        settings = ModelSettings(**about["settings"])
        return cls(settings, weights, scaling, clusters, about["genes"], about["expression"], about["graph"])
