"""Every measure for every method, holding one patient's cells in memory at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from stormwall.compare.fits import SectionFit
from stormwall.compare.metrics import coherence, recurrence, signature_r2
from stormwall.io.expression import log_normalized
from stormwall.io.labels import UNLABELLED, label_column
from stormwall.motifs.inputs import on_panel
from stormwall.stats.scores import module_scores

Row = tuple[str, str, float]


@dataclass(frozen=True)
class Section:
    patient: str
    genes: Sequence[str]
    expression: sparse.csr_matrix
    edges: np.ndarray
    truth: Mapping[str, np.ndarray]
    fits: Mapping[str, SectionFit]

    @classmethod
    def of(
        cls,
        cells: AnnData,
        genes: Sequence[str],
        patient: str,
        edges: np.ndarray,
        truth_columns: Mapping[str, str | None],
        fits: Mapping[str, SectionFit],
    ) -> "Section":
        """A section that lacks a column of true labels counts as unlabelled."""
        expression = log_normalized(on_panel(cells.X, list(cells.var_names), genes), cells.uns["expression"])
        truth = {
            scale: label_column(cells.obs, column).to_numpy(object)
            if column in cells.obs
            else np.full(cells.n_obs, UNLABELLED, object)
            for scale, column in truth_columns.items()
            if column
        }
        return cls(patient, genes, expression, edges, truth, fits)


def score_cohort(
    sections: Iterable[Section], marker_sets: Mapping[str, list[str]], settings: Mapping[str, Any], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measures of each patient, and those of the whole cohort. A patient's sections must be adjacent."""
    rows: list[tuple[str, str, str, float]] = []
    profiles: dict[str, dict[tuple[str, int], np.ndarray]] = defaultdict(dict)
    pairs: dict[tuple[str, str], list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    sums: Any = 0.0
    n_cells = 0
    for name, group in groupby(sections, lambda section: section.patient):
        patient = _merged(list(group))
        values = patient.expression.astype(np.float64)
        sums += np.vstack([np.asarray(part.sum(axis=0)) for part in (values, values.power(2))])
        n_cells += values.shape[0]
        rows += [(name, *row) for row in _patient_rows(patient, marker_sets, settings["most_cells"], seed)]
        for method, fit in patient.fits.items():
            motifs = fit.labels.get("motif", np.empty(0, int))
            for motif in np.flatnonzero(np.bincount(motifs[motifs >= 0]) >= settings["min_cells"]):
                profiles[method][name, int(motif)] = (motifs == motif) @ values / (motifs == motif).sum()
            for scale in patient.truth.keys() & fit.labels.keys():
                pairs[method, scale].append((patient.truth[scale], fit.labels[scale]))

    pooled = [(method, "dimensions", float(fit.embedding.shape[1])) for method, fit in patient.fits.items()]
    for (method, scale), parts in pairs.items():
        pooled += _agreement(method, scale, *map(np.concatenate, zip(*parts, strict=True)))
    mean = sums[0] / n_cells
    sd = np.sqrt(np.maximum(sums[1] / n_cells - mean**2, 0))
    for method, own in profiles.items():
        standardised = (np.array(list(own.values())) - mean) / np.where(sd > 1e-9, sd, np.inf)
        table = pd.DataFrame(standardised, pd.MultiIndex.from_tuples(own))
        observed, null = recurrence(table, settings["derangements"], seed)
        rows += [(str(name), method, "recurrence_auc", value) for name, value in observed.items()]
        if len(null):
            p = (1 + (null >= observed.mean()).sum()) / (1 + len(null))
            pooled += [(method, "recurrence_null", null.mean()), (method, "recurrence_p", p)]
    columns = ["patient", "method", "metric", "value"]
    return pd.DataFrame(rows, columns=columns).dropna(), pd.DataFrame(pooled, columns=columns[1:])


def _patient_rows(
    patient: Section, marker_sets: Mapping[str, list[str]], most_cells: int, seed: int
) -> Iterator[Row]:
    scores = module_scores(patient.expression, patient.genes, marker_sets).dropna(axis=1).to_numpy(float)
    shuffled = np.random.default_rng(seed).permutation(len(scores))
    for method, fit in patient.fits.items():
        rows = shuffled[np.isfinite(fit.embedding).all(axis=1)[shuffled]][:most_cells]
        yield method, "signature_r2", signature_r2(fit.embedding[rows], scores[rows], seed)
        for scale, labels in fit.labels.items():
            yield method, f"{scale}_coherence", coherence(labels, patient.edges)
            if scale in patient.truth:
                yield from _agreement(method, scale, patient.truth[scale], labels)


def _agreement(method: str, scale: str, truth: np.ndarray, labels: np.ndarray) -> Iterator[Row]:
    known = (truth != UNLABELLED) & (labels >= 0)
    if known.any():
        codes = pd.factorize(truth[known])[0]
        yield method, f"{scale}_ari", adjusted_rand_score(codes, labels[known])
        yield method, f"{scale}_nmi", normalized_mutual_info_score(codes, labels[known])


def _merged(sections: Sequence[Section]) -> Section:
    first = sections[0]
    if len(sections) == 1:
        return first
    starts = np.cumsum([0] + [section.expression.shape[0] for section in sections[:-1]])
    fits = {
        method: SectionFit(
            np.vstack([section.fits[method].embedding for section in sections]),
            _concatenated([section.fits[method].labels for section in sections]),
        )
        for method in first.fits
    }
    return Section(
        first.patient,
        first.genes,
        sparse.vstack([section.expression for section in sections], "csr"),
        np.vstack([section.edges + start for section, start in zip(sections, starts, strict=True)]),
        _concatenated([section.truth for section in sections]),
        fits,
    )


def _concatenated(parts: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
