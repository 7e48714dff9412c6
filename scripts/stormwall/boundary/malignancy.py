"""The default call: which spots are malignant, on what evidence, and whether there is a boundary at all.

Host-cell markers propose a reference. Clusters are tested against it for copy-number change. The aneuploid
clusters with few host cells form the core. Every spot is then placed between reference (0) and core (1).
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stormwall.boundary import scores
from stormwall.boundary.aneuploidy import unevenness
from stormwall.boundary.comparisons import MIN_POOL, SIGNIFICANT_Z, Section

# Shares of the section: the two first references, and the one that spots are finally scored against.
ANCHOR_SHARE = 0.05
WIDE_SHARE = 0.4
REFERENCE_SHARE = 0.15
CORE_EVIDENCE = 0.7
# Expression this uneven along the genome is aneuploid with no need of a reference. Stroma reaches 0.013.
UNEVEN_COVARIANCE = 0.02


@dataclass
class Call:
    """`status` is boundary, no_tumor or all_tumor. The arrays have one value per spot."""

    status: str
    basis: str
    malignant: np.ndarray
    reference: np.ndarray
    core: np.ndarray
    tumor_score: np.ndarray
    cnv_score: np.ndarray
    clusters: pd.DataFrame
    evidence: dict[str, Any] = field(default_factory=dict)


def call_malignancy(
    section: Section, named_reference: np.ndarray, named_core: np.ndarray, min_region: int = 3
) -> Call:
    """The two masks hold what the user named, and may be empty."""
    references = [named_reference] if named_reference.any() else _first_references(section, ~named_core)
    # Small clusters lack power, so the spots with the fewest host cells are also tested as one pool.
    candidates = [*section.members, _top(-section.host, section.depth > 0, 0.25)]
    # Only these tests decide whether there is a tumour: their references were chosen blind to gene order.
    rounds = [section.test(candidates, spots, references[0]) for spots in references]
    decisive = next((number for number, tests in enumerate(rounds) if tests["aneuploid"].any()), -1)
    reference, tests = references[decisive], rounds[decisive]
    strongest = candidates[(tests["cnv_z"] + 1e3 * tests["aneuploid"]).idxmax()] & ~reference
    evidence = {"cnv_z": pd.concat(rounds)["cnv_z"].max(), "host_structure_z": section.host_structure}
    uniform = _without_boundary(section, tests, reference, bool(named_reference.any()))
    if uniform and not named_core.any():
        tumor = np.full(len(reference), uniform[0] == "all_tumor")
        cnv_score = scores.cnv_score(section, strongest, reference)
        return Call(
            *uniform, tumor, reference, tumor & ~reference, 1.0 * tumor, cnv_score, tests[:-1], evidence
        )

    diploid = rounds[0]["diploid"][:-1]
    clusters = tests[:-1].assign(diploid=diploid)
    core = named_core if named_core.any() else _core(section, clusters, reference, strongest)
    for _ in range(0 if named_reference.any() else 2):
        reference = _purer_reference(section, core, reference, ~named_core)
        clusters = section.test(section.members, reference, references[0])
        clusters["diploid"] |= diploid & ~clusters["aneuploid"]
        core = named_core if named_core.any() else _core(section, clusters, reference, core)

    # A second tissue with the same copy number proves the first reference normal, wherever the last one went.
    normal = [reference, references[0]] if diploid.any() else [reference]
    score = scores.tumor_score(section, clusters, core, normal, find_clones=not named_core.any())
    malignant = (scores.malignant_region(score, section.lattice, min_region) | named_core) & ~named_reference
    basis = "copy number and host-cell markers" if section.has_host_region else "copy number alone"
    if named_core.any() or named_reference.any():
        basis = (
            "the malignant groups named" if named_core.any() else "copy number against the reference named"
        )
    cnv_score = scores.cnv_score(section, core, reference)
    return Call("boundary", basis, malignant, reference, core, score, cnv_score, clusters, evidence)


def _top(values: np.ndarray, allowed: np.ndarray, share: float = REFERENCE_SHARE) -> np.ndarray:
    count = min(max(2 * MIN_POOL, round(share * len(values))), allowed.sum())
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(np.where(allowed, -values, np.inf), kind="stable")[:count]] = True
    return chosen


def _first_references(section: Section, allowed: np.ndarray) -> list[np.ndarray]:
    """A small reference that is surely normal, then a large one that gives a weak signal more power.

    The small one goes first: next to liver or brain, a tumour has more host cells than the normal tissue.
    If host cells form no region, the spots that are most even along the genome are all there is.
    """
    if not section.has_host_region:
        uneven = [unevenness(section.pool(member), section.genome).covariance for member in section.members]
        return [_top(-np.array(uneven)[section.clusters], allowed)]
    rich, poor = _top(section.host, allowed), _top(-section.host, section.depth > 0, 0.25)
    unlike_poor = -section.smooth(section.position(poor, rich))
    return [_top(section.host, allowed, ANCHOR_SHARE), _top(unlike_poor, allowed, WIDE_SHARE)]


def _without_boundary(
    section: Section, tests: pd.DataFrame, reference: np.ndarray, trust_reference: bool
) -> tuple[str, str] | None:
    """The status and its basis if the section is of one kind throughout."""
    differs = tests["aneuploid"].any()
    uneven = unevenness(section.pool(reference if differs else section.depth > 0), section.genome)
    if section.has_host_region:
        is_aneuploid = uneven.z >= SIGNIFICANT_Z and uneven.covariance >= UNEVEN_COVARIANCE
    elif differs:
        # Some spots are aneuploid and nothing suggests normal tissue, so less proof will do.
        is_aneuploid = uneven.z >= 2.5
    else:
        is_aneuploid = uneven.z >= SIGNIFICANT_Z and uneven.covariance >= 0.7 * UNEVEN_COVARIANCE
    if is_aneuploid and not trust_reference:
        return "all_tumor", "expression is uneven along the genome even in the most normal spots"
    return None if differs else ("no_tumor", "no group of spots differs from the reference in copy number")


def _core(
    section: Section, clusters: pd.DataFrame, reference: np.ndarray, fallback: np.ndarray
) -> np.ndarray:
    """Clusters near the top in aneuploidy and in lack of host cells, since either alone can mislead."""
    names = ["cnv_amplitude", "host_depletion"] if section.has_host_region else ["cnv_amplitude"]
    measures = clusters[names].clip(lower=0).mul(~clusters["diploid"], axis=0)
    strength = (measures / measures.max().clip(lower=1e-12)).mean(axis=1)
    chosen = (strength > CORE_EVIDENCE * strength.max()) & (clusters["cnv_z"] >= 2)
    core = chosen.to_numpy()[section.clusters] & ~reference
    return core if core.sum() >= MIN_POOL else fallback & ~reference


def _purer_reference(
    section: Section, core: np.ndarray, reference: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """Inflamed tumour is rich in host cells too; copy number and expression take it out of the reference."""
    signs = [-section.smooth(section.position(core, reference, only)) for only in (True, False)]
    signs += [section.host] if section.has_host_region else []
    return _top(np.sum([sign / max(sign.std(), 1e-12) for sign in signs], axis=0), allowed & ~core)
