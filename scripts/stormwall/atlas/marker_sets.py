"""Marker files, and naming groups of cells by the marker set that fits them best."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from stormwall.errors import InputError, about
from stormwall.io.labels import UNLABELLED

MOTIF_ROLES = ("tumor", "barrier", "effector", "vascular", "immune")
CELL_ROLES = ("tumor", "effector", "fibroblast")
FEWEST_MARKERS = 2
LARGEST_ANTIBODY_PANEL = 60


@dataclass(frozen=True)
class MarkerSet:
    markers: list[str]
    motif_role: str | None = None
    cell_role: str | None = None
    parent: str | None = None


@dataclass(frozen=True)
class MarkerFile:
    cell_types: dict[str, MarkerSet]
    modules: dict[str, list[str]] = field(default_factory=dict)
    immune_programs: dict[str, list[str]] = field(default_factory=dict)

    def under(self, parent: str | None) -> dict[str, list[str]]:
        return {name: entry.markers for name, entry in self.cell_types.items() if entry.parent == parent}


def _gene_list(genes: object) -> list[str]:
    if not isinstance(genes, list) or not all(isinstance(gene, str) for gene in genes):
        raise InputError(f"{genes!r} is not a list of gene symbols")
    return genes


def _marker_sets(entries: object, parent: str | None = None) -> dict[str, MarkerSet]:
    if not isinstance(entries, dict):
        raise InputError("`cell_types` and `subtypes` must map names to marker sets")
    sets: dict[str, MarkerSet] = {}
    for name, entry in entries.items():
        with about(f"cell type {name}"):
            fields = dict(entry) if isinstance(entry, dict) else {"markers": entry}
            subtypes = _marker_sets(fields.pop("subtypes", {}), name) if parent is None else {}
            roles = [fields.pop(key, None) or None for key in ("motif_role", "cell_role")]
            for role, allowed in zip(roles, (MOTIF_ROLES, CELL_ROLES), strict=True):
                if role and role not in allowed:
                    raise InputError(f"the role {role!r} is not one of {', '.join(allowed)}")
            markers = _gene_list(fields.pop("markers", None))
            if fields:
                raise InputError(f"unknown key `{next(iter(fields))}`")
            if repeated := {name, *sets} & set(subtypes) or {name} & set(sets):
                raise InputError(f"the name {min(repeated)!r} is used twice")
        sets |= {name: MarkerSet(markers, roles[0], roles[1], parent), **subtypes}
    return sets


def read_marker_file(path: str | Path) -> MarkerFile:
    with about(str(path)):
        try:
            # The base loader keeps every scalar as text, so a gene called NO or 1E5 survives.
            content = yaml.load(Path(path).read_bytes(), Loader=yaml.BaseLoader)
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"cannot be read ({error})") from error
        keys = ("cell_types", "modules", "immune_programs")
        if not isinstance(content, dict) or "cell_types" not in content or set(content) - set(keys):
            raise InputError(
                "a marker file holds `cell_types` and, optionally, `modules` and `immune_programs`"
            )
        programs = [content.get(key) or {} for key in keys[1:]]
        if not all(isinstance(named, dict) for named in programs):
            raise InputError("`modules` and `immune_programs` must map names to lists of genes")
        lists = [{name: _gene_list(genes) for name, genes in named.items()} for named in programs]
        return MarkerFile(_marker_sets(content["cell_types"]), *lists)


def elevations(means: pd.DataFrame, sd: pd.Series) -> pd.DataFrame:
    """How far each group's mean lies above a gene's background, in standard deviations over all cells.

    The background is the lower quartile of the groups, not the mean of the cells: otherwise the markers of
    a type that makes up most of the tissue would hardly stand out.
    """
    return ((means - means.quantile(0.25)) / sd.where(sd > 0)).fillna(0)


def score_sets(elevation: pd.DataFrame, sets: dict[str, list[str]]) -> pd.DataFrame:
    """One row per group and set: the mean elevation of the better half of its measured markers.

    No tumour expresses every marker of its type. A set needs two measured markers, except on a panel so
    small that it has one antibody for each lineage.
    """
    symbols, rows = elevation.columns.astype(str).str.upper(), []
    fewest = 1 if len(symbols) <= LARGEST_ANTIBODY_PANEL else FEWEST_MARKERS
    for name, markers in sets.items():
        measured = elevation.loc[:, symbols.isin([gene.upper() for gene in markers])]
        for label, values in measured.iterrows():
            best = values.nlargest(max(FEWEST_MARKERS, -(-len(values) // 2)))
            score = best.mean() if len(best) >= fewest else np.nan
            rows.append((label, name, score, len(values), len(markers), ", ".join(best.index[best > 0])))
    return pd.DataFrame(rows, columns=["label", "marker_set", "score", "measured", "listed", "genes"])


def name_groups(
    elevation: pd.DataFrame, markers: MarkerFile, min_score: float
) -> tuple[pd.Series, pd.DataFrame]:
    """Each group's best-fitting type or subtype, `unassigned` if none is good enough; and all scores."""
    evidence = score_sets(elevation, {name: entry.markers for name, entry in markers.cell_types.items()})
    scores = evidence.pivot(index="label", columns="marker_set", values="score")
    names = pd.Series(UNLABELLED, index=elevation.index, dtype=object)
    for label, row in scores.iterrows():
        parent = None
        while (fits := row[list(markers.under(parent))]).max() >= min_score:
            names[label] = parent = fits.idxmax()
    evidence["chosen"] = evidence["marker_set"] == evidence["label"].map(names)
    return names, evidence.sort_values(["label", "score"], ascending=[True, False], ignore_index=True)
