"""One section from counts to Mal, Bdy and nMal, by the default route or by the paper's."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.boundary.comparisons import MIN_POOL, Section
from stormwall.boundary.copy_number import CopyNumber, copy_number, infercnv_copy_number
from stormwall.boundary.expression import adjust_expression
from stormwall.boundary.extrapolation import extrapolate
from stormwall.boundary.genome import informative_genes, order_genes
from stormwall.boundary.lattice import boundary_distances, locations_around
from stormwall.boundary.malignancy import call_malignancy
from stormwall.boundary.markers import NORMAL_SCORE_GENES, among
from stormwall.boundary.overrides import named_spots
from stormwall.boundary.summary import cluster_table, signature_scores, summarize
from stormwall.errors import InputError
from stormwall.io.expression import log_normalized
from stormwall.io.labels import label_column
from stormwall.stats.clusters import cluster_embedding
from stormwall.stats.umap import umap

log = logging.getLogger(__name__)

_MIN_MEAN_COUNT = 0.1


@dataclass(frozen=True)
class Boundary:
    locations: pd.DataFrame
    clusters: pd.DataFrame
    copy_number: pd.DataFrame
    summary: dict[str, Any]


@dataclass(frozen=True)
class _Route:
    """What either route finds: per-spot columns, per-cluster columns, and facts about the section."""

    spots: dict[str, np.ndarray]
    clusters: pd.DataFrame
    copy_number: CopyNumber
    facts: dict[str, Any]


class _Analysis:
    def __init__(
        self,
        spots: AnnData,
        settings: Mapping[str, Any],
        override: Mapping[str, Any],
        morphology: np.ndarray | None,
        seed: int,
    ) -> None:
        self.spots, self.settings, self.override, self.seed = spots, settings, override, seed
        self.counts, self.lattice = spots.X, spots.obsp["lattice"]
        options = dict(settings["clustering"])
        adjusted = adjust_expression(
            self.counts, self.lattice, morphology, options.pop("transform"), options.pop("components"), seed
        )
        self.clusters = cluster_embedding(adjusted.components, **options, seed=seed)
        self.umap = umap(adjusted.components, seed)
        self.expression = log_normalized(self.counts, "counts")
        immune = self.expression[:, among(spots.var_names, NORMAL_SCORE_GENES)].toarray()
        self.normal_score = adjusted.mixing @ immune.sum(axis=1) / max(immune.shape[1], 1)
        self.labelings = {"clusters": np.char.add("C", self.clusters.astype(str))}
        if column := override.get("column"):
            own = np.asarray(label_column(spots.obs, column), dtype=str)
            self.labelings = {f"values of `{column}`": own} | self.labelings
        self.named_reference = named_spots(override.get("reference", []), self.labelings, "reference")
        if override.get("reference") and not MIN_POOL <= self.named_reference.sum() <= spots.n_obs - MIN_POOL:
            raise InputError(f"the named reference must hold {MIN_POOL} spots or more, and leave as many")

    def named_core(self, groups: CopyNumber) -> np.ndarray:
        labelings = self.labelings | {"copy-number groups": groups.labels}
        core = named_spots(self.override.get("malignant", []), labelings, "malignant")
        if (core & self.named_reference).any():
            raise InputError("`boundary.overrides` names some spots both as reference and as malignant")
        if core.sum() > len(core) - MIN_POOL:
            raise InputError(f"`boundary.overrides` must leave {MIN_POOL} spots or more as not malignant")
        return core

    def by_evidence(self) -> _Route:
        genome = informative_genes(self.counts, self.spots.var)
        genome = genome.shuffled(self.seed) if self.settings["shuffle_genes"] else genome
        section = Section(self.counts, self.spots.var_names, genome, self.lattice, self.clusters)
        smallest = self.settings["min_region_spots"]
        call = call_malignancy(section, self.named_reference, np.zeros(self.spots.n_obs, bool), smallest)
        # The groups come before the override, so their names stay as the user saw them.
        groups = copy_number(self.counts, genome, call.reference, self.lattice, self.seed)
        if (core := self.named_core(groups)).any():
            call = call_malignancy(section, self.named_reference, core, smallest)
        columns = {
            "location": locations_around(call.malignant, self.lattice),
            "cnv_score": call.cnv_score,
            "tumor_score": call.tumor_score,
            "host_score": section.host,
            "role": np.select([call.core, call.reference], ["core", "reference"], ""),
        }
        return _Route(columns, call.clusters, groups, {"basis": call.basis, **call.evidence})

    def by_cottrazm(self) -> _Route:
        reference = self.named_reference
        if not reference.any():
            if not self.normal_score.any() or not self.clusters.any():
                raise InputError(
                    "NormalScore needs two clusters and one of its genes to pick a reference. "
                    "Name one in `boundary.overrides`."
                )
            by_cluster = pd.Series(self.normal_score).groupby(self.clusters).agg(["median", "mean"])
            reference = self.clusters == by_cluster.sort_values(["median", "mean"]).index[-1]
        genome = order_genes(self.spots.var, np.asarray(self.counts.mean(axis=0)).ravel() >= _MIN_MEAN_COUNT)
        genome = genome.shuffled(self.seed) if self.settings["shuffle_genes"] else genome
        groups = infercnv_copy_number(self.counts, genome, reference, self.seed)
        core, basis = self.named_core(groups), "the malignant groups named"
        if not core.any():
            count = self.settings["malignant_groups"]
            core = (groups.groups < count) & (groups.scores > 0)
            basis = f"the {count} copy-number groups with the highest HMM score"
        columns = {
            "location": extrapolate(self.umap, self.lattice, self.clusters, core, reference),
            "cnv_score": groups.scores,
            "role": np.select([core, reference], ["core", "reference"], ""),
        }
        return _Route(columns, pd.DataFrame(), groups, {"basis": basis})


def find_boundary(
    spots: AnnData,
    settings: Mapping[str, Any],
    override: Mapping[str, Any] | None = None,
    morphology: np.ndarray | None = None,
    seed: int = 0,
) -> Boundary:
    """`spots` comes from `read_spots`; `settings` is the config's `boundary`, and `override` one sample's."""
    analysis = _Analysis(spots, settings, override or {}, morphology, seed)
    route = analysis.by_cottrazm() if settings["method"] == "cottrazm" else analysis.by_evidence()
    xy = spots.obsm["spatial"]
    distance, layer = boundary_distances(route.spots["location"], xy, analysis.lattice)
    signature, signature_score = signature_scores(analysis.expression, spots.var_names, settings["signature"])
    locations = pd.DataFrame(
        {
            "barcode": spots.obs_names,
            "x": xy[:, 0],
            "y": xy[:, 1],
            **route.spots,
            "boundary_distance": distance,
            "layer": pd.array(layer, dtype="Int64"),
            "cluster": analysis.labelings["clusters"],
            "cnv_group": route.copy_number.labels,
            "hmm_score": route.copy_number.scores,
            "normal_score": analysis.normal_score,
            "signature_score": signature_score,
            "total_counts": spots.obs["total_counts"].to_numpy(),
            "umap_1": analysis.umap[:, 0],
            "umap_2": analysis.umap[:, 1],
        }
    )
    facts = route.facts | {"signature": signature, "morphology": morphology is not None}
    summary = summarize(locations, facts)
    log.info("%s, with %s confidence: %s", summary["status"], summary["confidence"], summary["basis"])
    return Boundary(locations, cluster_table(locations, route.clusters), route.copy_number.table(), summary)
