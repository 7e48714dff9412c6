"""A section as the model sees it: scaled sparse features and a weighted graph, in one mappable file."""

import json
import mmap
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import overload

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse

from stormwall.graph.spatial import Graph
from stormwall.io.expression import log_normalized
from stormwall.io.files import PathLike, atomic

_DTYPES = {"F32": np.float32, "I32": np.int32, "I64": np.int64}
_VALUES_PER_CHUNK = 5_000_000


@dataclass(frozen=True)
class ModelInput:
    """A cell's z-scores are `baseline`, the z-score of a zero, plus its row of a sparse matrix.

    Row i of the graph lists the cells that send messages to i.
    """

    xy: np.ndarray
    baseline: np.ndarray
    value_ends: np.ndarray
    genes: np.ndarray
    values: np.ndarray
    edge_ends: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    gene_mean: np.ndarray
    gene_sd: np.ndarray

    @property
    def n_cells(self) -> int:
        return len(self.xy)

    def features(self) -> sparse.csr_matrix:
        shape = (self.n_cells, len(self.baseline))
        return sparse.csr_matrix((self.values, self.genes, self.value_ends), shape=shape)

    def neighbours(self) -> sparse.csr_matrix:
        return sparse.csr_matrix((self.weights, self.sources, self.edge_ends), shape=(self.n_cells,) * 2)

    def save(self, path: PathLike) -> None:
        with atomic(path) as partial:
            save_file({field.name: getattr(self, field.name) for field in fields(self)}, partial)

    @classmethod
    def open(cls, path: PathLike) -> "ModelInput":
        """Map the file. Only the pages that are touched are read, and they go when the object does."""
        with Path(path).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        start = 8 + int.from_bytes(mapped[:8], "little")
        return cls(
            **{
                name: np.ndarray(
                    entry["shape"], _DTYPES[entry["dtype"]], mapped, start + entry["data_offsets"][0]
                )
                for name, entry in json.loads(mapped[8:start]).items()
            }
        )


class StoredInputs(Sequence[ModelInput]):
    """Sections on disk, mapped anew on each access, so that memory does not grow with the cohort."""

    def __init__(self, paths: Sequence[PathLike]) -> None:
        self._paths = list(paths)

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, index: int) -> ModelInput: ...
    @overload
    def __getitem__(self, index: slice) -> "StoredInputs": ...
    def __getitem__(self, index: int | slice) -> "ModelInput | StoredInputs":
        return (
            StoredInputs(self._paths[index])
            if isinstance(index, slice)
            else ModelInput.open(self._paths[index])
        )


def training_scaling(sections: Sequence[ModelInput]) -> dict[str, np.ndarray]:
    """Each gene's mean and standard deviation of log expression, averaged over the sections."""
    names = ("gene_mean", "gene_sd")
    return {name: np.mean([getattr(section, name).copy() for section in sections], axis=0) for name in names}


def on_panel(matrix: sparse.csr_matrix, own_genes: Sequence[str], panel: Sequence[str]) -> sparse.csr_matrix:
    """The columns in the order of `panel`. A gene that the section lacks is all zero."""
    position = {gene: column for column, gene in enumerate(panel)}
    columns = np.array([position.get(gene, -1) for gene in own_genes], np.int32)
    if (columns < 0).any():
        matrix, columns = matrix[:, columns >= 0], columns[columns >= 0]
    return sparse.csr_matrix(
        (matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], len(panel))
    )


def prepare_input(
    matrix: sparse.csr_matrix,
    kind: str,
    xy: np.ndarray,
    graph: Graph,
    *,
    clip: float = 10.0,
    directed: bool = False,
    self_loops: bool = True,
) -> ModelInput:
    """Normalise, and z-score within the section, without making the matrix dense."""
    scaled = log_normalized(matrix, kind)
    n_cells, n_genes = scaled.shape
    chunks = [slice(start, start + _VALUES_PER_CHUNK) for start in range(0, scaled.nnz, _VALUES_PER_CHUNK)]
    sums = np.zeros((2, n_genes))
    for chunk in chunks:
        values = scaled.data[chunk].astype(np.float64)
        sums += [np.bincount(scaled.indices[chunk], power, n_genes) for power in (values, values**2)]
    mean = sums[0] / n_cells
    sd = np.sqrt(np.maximum(sums[1] - n_cells * mean**2, 0) / (n_cells - 1))
    # A constant gene carries nothing, and gets a z-score of zero.
    gain = np.divide(1, sd, out=np.zeros(n_genes), where=sd > 1e-6 * np.abs(mean))
    baseline = np.clip(-mean * gain, -clip, clip)
    for chunk in chunks:
        genes = scaled.indices[chunk]
        scaled.data[chunk] = (
            np.clip((scaled.data[chunk] - mean[genes]) * gain[genes], -clip, clip) - baseline[genes]
        )

    edges = graph.adjacency(1 / (graph.lengths + 1) * (graph.picked if directed else 1))
    edges = edges + sparse.identity(n_cells, format="csr") * float(self_loops)
    edges.eliminate_zeros()
    return ModelInput(
        xy=np.ascontiguousarray(xy - xy.min(axis=0), dtype=np.float32),
        baseline=baseline.astype(np.float32),
        value_ends=scaled.indptr.astype(np.int64),
        genes=scaled.indices.astype(np.int32, copy=False),
        values=scaled.data,
        edge_ends=edges.indptr.astype(np.int64),
        sources=edges.indices.astype(np.int32, copy=False),
        weights=edges.data.astype(np.float32),
        gene_mean=mean.astype(np.float32),
        gene_sd=sd.astype(np.float32),
    )
