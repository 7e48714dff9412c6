"""The single-cell analyses on AnnData, for notebooks. They call the functions that the rules call.

Keyword `settings` are sections of the config, such as `motifs={"k": 8}`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.atlas.enrichment import neighborhood_enrichment
from stormwall.barrier.section import BarrierResult, analyse_section
from stormwall.barrier.settings import Geometry
from stormwall.defaults import full_config
from stormwall.devices import choose_device
from stormwall.errors import InputError, about
from stormwall.graph.spatial import Graph, spatial_graph
from stormwall.io.labels import label_column
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section, sum_repeated_genes
from stormwall.motifs.clustering import cluster_pool
from stormwall.motifs.embedding import embed
from stormwall.motifs.genes import missing_genes, shared_genes
from stormwall.motifs.inputs import ModelInput, on_panel, prepare_input, training_scaling
from stormwall.motifs.labelling import label_cells
from stormwall.motifs.pooling import pool_sections
from stormwall.motifs.saved import MotifModel
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.motifs.training import train

__all__ = ["MotifModel", "apply_model", "barrier", "enrichment", "find_motifs", "read_section"]


def find_motifs(sections: AnnData | Sequence[AnnData], threads: int = 2, **settings: Any) -> MotifModel:
    """Train one model on the sections, label them in place as `apply_model` does, and return the model."""
    sections = [sections] if isinstance(sections, AnnData) else sections
    config = full_config(settings)
    panels = {str(number): list(section.var_names.unique()) for number, section in enumerate(sections)}
    genes = shared_genes(panels).query("used")["gene"].tolist()
    model = MotifModel(ModelSettings(**config["model"]), {}, genes=genes, graph=config["graph"])
    prepared = []
    for number, section in enumerate(sections):
        with about(f"section {number}"):
            prepared.append(_Prepared(section, model, config))
    inputs = [section.input for section in prepared]
    device, training = choose_device(config["device"]), TrainingSettings(**config["training"])
    weights, _ = train(inputs, model.settings, training, config["seed"], device, threads)
    embeddings = [embed(section, weights, threads) for section in inputs]
    pool = pool_sections(embeddings, inputs, config["motifs"]["sample_cells"], config["seed"])
    model = replace(
        model,
        weights=weights,
        clusters=cluster_pool(pool, config["motifs"], config["domains"], config["seed"]).clusters,
        scaling=training_scaling(inputs),
        expression=sorted({section.kind for section in prepared}),
    )
    for section, embedding in zip(prepared, embeddings, strict=True):
        section.annotate(embedding, model)
    return model


def apply_model(section: AnnData, model: MotifModel, threads: int = 2, **settings: Any) -> None:
    """Add `obs` columns `motif`, `domain` and `unfamiliar`, and `obsm["X_stormwall"]`.

    Cells that fail QC keep their rows, with missing values.
    """
    config = full_config(settings)
    prepared = _Prepared(section, model, config)
    model.check_fits(prepared.kind, model.graph)
    prepared.annotate(embed(prepared.input, model.weights, threads), model)


def enrichment(section: AnnData, labels: str = "motif", **settings: Any) -> pd.DataFrame:
    """How often each pair of labels are neighbours, against chance. Unlabelled cells are left out."""
    config = full_config(settings)
    obs, xy, graph = _labelled(section, labels, config)
    permutations = config["enrichment"]["permutations"]
    return neighborhood_enrichment(xy, graph.edges(), obs[labels].astype(str), permutations, config["seed"])


def barrier(
    section: AnnData,
    tumor: Collection[str],
    wall: Collection[str],
    effectors: Collection[str],
    labels: str = "motif",
    effector_labels: str | None = None,
    **settings: Any,
) -> BarrierResult:
    """The barrier geometry and its null, from the labels that play each part. See `.summary` and `.tiles`."""
    config = full_config(settings)
    obs, xy, graph = _labelled(section, labels, config)
    masks = []
    for column, names in ((labels, tumor), (labels, wall), (effector_labels or labels, effectors)):
        wanted, values = (
            {names} if isinstance(names, str) else set(map(str, names)),
            label_column(obs, column),
        )
        if unknown := wanted - set(values.cat.categories):
            raise InputError(f"column `{column}` has no label {', '.join(sorted(unknown))}")
        masks.append(values.isin(wanted).to_numpy())
    area = obs["cell_area"].to_numpy() if "cell_area" in obs else None
    geometry = Geometry(**config["barrier"]["geometry"])
    return analyse_section(
        xy, graph.adjacency(), masks[0], masks[1], masks[2], geometry, area, config["seed"]
    )


class _Prepared:
    """A section after QC, which remembers the rows of the user's object that it came from."""

    def __init__(self, original: AnnData, model: MotifModel, config: dict[str, Any]) -> None:
        has_counts = "counts" in original.layers and config["expression"] in ("auto", "counts")
        cells = AnnData(
            sparse.csr_matrix(original.layers["counts"] if has_counts else original.X, dtype=np.float32),
            obs=pd.DataFrame({"row": np.arange(original.n_obs)}, index=original.obs_names),
            var=original.var[[]],
            obsm={"spatial": _positions(original)},
        )
        cells, _ = clean_section(sum_repeated_genes(cells), config["expression"], **config["qc"])
        own_genes, xy = list(cells.var_names), cells.obsm["spatial"]
        missing_genes(own_genes, model.genes, config["motifs"]["max_missing_genes"])
        self.original, self.rows, self.kind = original, cells.obs["row"].to_numpy(), cells.uns["expression"]
        self.graph = spatial_graph(xy, **model.graph)
        options = {name: getattr(model.settings, name) for name in ("clip", "directed", "self_loops")}
        matrix = on_panel(cells.X, own_genes, model.genes)
        self.input: ModelInput = prepare_input(matrix, self.kind, xy, self.graph, **options)

    def annotate(self, embedding: np.ndarray, model: MotifModel) -> None:
        labels = label_cells(embedding, self.graph.adjacency(), model.clusters).astype(
            {"unfamiliar": "boolean"}
        )
        for name, column in labels.set_axis(self.rows).reindex(range(self.original.n_obs)).items():
            self.original.obs[name] = column.array
        placed = np.full((self.original.n_obs, embedding.shape[1]), np.nan, np.float32)
        placed[self.rows] = embedding
        self.original.obsm["X_stormwall"] = placed


def _positions(section: AnnData) -> np.ndarray:
    if "spatial" not in section.obsm:
        raise InputError('the section needs coordinates in obsm["spatial"]')
    return np.asarray(section.obsm["spatial"], dtype=float)[:, :2]


def _labelled(
    section: AnnData, column: str, config: dict[str, Any]
) -> tuple[pd.DataFrame, np.ndarray, Graph]:
    labels, xy = label_column(section.obs, column), _positions(section)
    kept = section.obs[column].notna().to_numpy() & np.isfinite(xy).all(axis=1)
    return section.obs.assign(**{column: labels})[kept], xy[kept], spatial_graph(xy[kept], **config["graph"])
