"""Which motifs and cell types play which role: from marker evidence, or from the user's override."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from stormwall.atlas.marker_sets import CELL_ROLES, MOTIF_ROLES, MarkerFile, elevations, name_groups
from stormwall.atlas.profiles import moments
from stormwall.errors import InputError
from stormwall.io.files import atomic
from stormwall.io.labels import UNLABELLED

ROLES = {"motif": MOTIF_ROLES, "cell_type": CELL_ROLES}
Override = Mapping[str, Sequence[str | int]]


def match_marker_sets(
    profile: pd.DataFrame, markers: MarkerFile, min_score: float
) -> tuple[pd.Series, pd.DataFrame]:
    """The marker set that fits each label of a summed profile, and the evidence."""
    means, _, sd = moments(profile)
    names, evidence = name_groups(elevations(means, sd), markers, min_score)
    return names.drop(UNLABELLED, errors="ignore"), evidence


def resolve_labels(wanted: Sequence[str | int], labels: Sequence[str], setting: str) -> list[str]:
    """The labels that an override names. A bare number means that label or, failing it, that M motif."""
    names = [name if name in labels or not name.isdecimal() else f"M{name}" for name in map(str, wanted)]
    if unknown := [str(given) for given, name in zip(wanted, names, strict=True) if name not in labels]:
        raise InputError(f"`{setting}`: no section has the label {unknown[0]!r} (found: {', '.join(labels)})")
    return list(dict.fromkeys(names))


def assign_roles(
    kind: str,
    labels: Sequence[str],
    fits: Mapping[str, str],
    markers: MarkerFile,
    override: Override,
    why_not: str,
) -> pd.DataFrame:
    """One row per assignment; an empty role gets a row with its reason.

    `fits` maps labels to marker sets. An override replaces its role's assignment, and takes its labels out
    of the roles that markers gave them.
    """
    chosen = {
        role: resolve_labels(wanted, labels, f"roles.{kind}s.{role}") for role, wanted in override.items()
    }
    taken = {label for names in chosen.values() for label in names}
    role_of = {
        name: entry.motif_role if kind == "motif" else entry.cell_role
        for name, entry in markers.cell_types.items()
    }
    if both := set(chosen.get("tumor", [])) & {*chosen.get("barrier", []), *chosen.get("effector", [])}:
        raise InputError(f"`roles.{kind}s`: {min(both)!r} cannot be tumour and also barrier or effector")
    rows: list[tuple[str | None, ...]] = []
    for role in ROLES[kind]:
        fitting = [
            label for label in labels if label not in taken and role_of.get(fits.get(label, "")) == role
        ]
        source = "override" if chosen.get(role) else "markers"
        for label in chosen.get(role) or fitting:
            rows.append((kind, role, label, source, fits.get(label), None))
        if not chosen.get(role) and not fitting:
            what = kind.replace("_", " ")
            reason = f"no {what} has the {role} role ({why_not}); name one in `roles.{kind}s.{role}`"
            rows.append((kind, role, None, None, None, reason))
    return pd.DataFrame(rows, columns=["kind", "role", "label", "source", "marker_set", "reason"])


def check_binding(override: Override, model_id: str, stated: str | None, memory: Path) -> None:
    """Refuse an override that was written for another model, whose numbers meant other things.

    Without a stated model, an override belongs to the model that it first met, which `memory` records.
    """
    named = {role: sorted(map(str, labels)) for role, labels in override.items() if labels}
    if not named or model_id == "labels":
        return
    earlier = json.loads(memory.read_text()) if memory.exists() else {}
    bound = stated or (earlier["model_id"] if earlier.get("override") == named else model_id)
    if bound != model_id:
        raise InputError(
            f"`roles.motifs` was written for model {bound}, but the motifs now come from model {model_id}. "
            f'Check the numbers against results/atlas/markers.tsv, then set `roles.model: "{model_id}"`.'
        )
    with atomic(memory) as partial:
        partial.write_text(json.dumps({"model_id": model_id, "override": named}))
