"""The default call: which spots are malignant, on what evidence, and whether there is a boundary at all.

Host-cell markers propose a reference. Clusters are tested against it for copy-number change. The aneuploid
clusters with few host cells form the core. Every spot is then placed between reference (0) and core (1).
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.boundary.aneuploidy import contrast, pool, unevenness
from stormwall.boundary.genome import Genome
from stormwall.boundary.lattice import smoothed, without_specks
from stormwall.boundary.markers import host_score
from stormwall.io.expression import row_totals

REFERENCE_SHARE = 0.15
MIN_POOL = 5
SIGNIFICANT_Z = 4.0
# The share of an expression difference that runs along the genome. Hepatocytes against immune cells reach 0.01.
ANEUPLOID_SHARE = 0.015
# Pools whose log fold changes vary this much are different tissues, not more and less of the same.
OTHER_TISSUE_VARIANCE = 0.1
CORE_EVIDENCE = 0.7
# Expression this uneven along the genome is aneuploid with no need of a reference. Stroma reaches 0.011.
UNEVEN_COVARIANCE = 0.015
DEPTH_WEIGHT = 0.15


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


class Section:
    def __init__(
        self,
        counts: sparse.csr_matrix,
        genes: pd.Index,
        genome: Genome,
        lattice: sparse.csr_matrix,
        clusters: np.ndarray,
    ) -> None:
        self.counts, self.genome, self.lattice, self.clusters = counts, genome, lattice, clusters
        self.depth = row_totals(counts).astype(float)
        self.members = [clusters == cluster for cluster in range(clusters.max() + 1)]
        self.host, self.host_structure = host_score(counts, genes, lattice)
        self.has_host_region = self.host_structure >= SIGNIFICANT_Z

    def pool(self, member: np.ndarray) -> np.ndarray:
        return pool(self.counts, member)

    def smooth(self, values: np.ndarray) -> np.ndarray:
        return smoothed(values, self.depth, self.lattice)

    def test(self, groups: list[np.ndarray], reference: np.ndarray) -> pd.DataFrame:
        """One row per group: its copy-number change against the reference, and its lack of host cells."""
        baseline = self.pool(reference)
        rows = []
        for member in groups:
            row = {"covariance": 0.0, "error": np.inf, "variance": 0.02}
            if (member & ~reference).sum() >= MIN_POOL:
                change = contrast(self.pool(member & ~reference), baseline, self.genome)
                row = {name: getattr(change, name) for name in row}
            rows.append(row | {"host_depletion": self.host[reference].mean() - self.host[member].mean()})
        table = pd.DataFrame(rows)
        covariance, error, variance = table["covariance"], table["error"], table["variance"]
        return table.assign(
            cnv_amplitude=np.sqrt(covariance.clip(lower=0)),
            cnv_z=covariance / error,
            cnv_share=covariance / variance,
            aneuploid=(covariance >= SIGNIFICANT_Z * error) & (covariance >= ANEUPLOID_SHARE * variance),
            diploid=(covariance + 2 * error < ANEUPLOID_SHARE * variance)
            & (variance >= OTHER_TISSUE_VARIANCE),
        )

    def position(self, one: np.ndarray, zero: np.ndarray, copy_number_only: bool = False) -> np.ndarray:
        """Each spot's place between two pools. It is linear in the counts, so depth does not shift it."""
        top, bottom = self.pool(one), self.pool(zero)
        ends = np.stack([top / top.sum(), bottom / bottom.sum()])
        if copy_number_only:
            direction = np.zeros(len(top))
            direction[self.genome.columns] = contrast(top, bottom, self.genome).profile()
        else:
            direction = np.clip(np.log((ends[0] + 1e-5) / (ends[1] + 1e-5)), -2, 2)
        # Above one count a spot, a gene's noise is biological and more counts add little.
        weight = 1 / (1 + ends.mean(axis=0) * np.median(self.depth))
        high, low = ends @ (direction * weight) / (ends @ weight)
        value = self.counts @ (direction * weight) / np.maximum(self.counts @ weight, 1e-12)
        return (value - low) / max(high - low, 1e-12)


def call_malignancy(
    section: Section, named_reference: np.ndarray, named_core: np.ndarray, min_region: int = 3
) -> Call:
    """The two masks hold what the user named, and may be empty."""
    reference = named_reference if named_reference.any() else _first_reference(section, ~named_core)
    # Small clusters lack power, so the spots with the fewest host cells are also tested as one pool.
    candidates = [*section.members, section.host <= np.quantile(section.host, 0.25)]
    # Only this first test decides whether there is a tumour: its reference was chosen blind to gene order.
    first = section.test(candidates, reference)
    strongest = int((first["cnv_z"] + 1e3 * first["aneuploid"]).idxmax())
    evidence = {"cnv_z": first["cnv_z"][strongest], "host_structure_z": section.host_structure}
    clusters = first[:-1]
    if not named_core.any() and (
        uniform := _without_boundary(section, first, reference, named_reference.any())
    ):
        everywhere = np.full(len(reference), uniform[0] == "all_tumor")
        cnv_score = _cnv_score(section, candidates[strongest] & ~reference, reference)
        return Call(
            *uniform, everywhere, reference, everywhere, 1.0 * everywhere, cnv_score, clusters, evidence
        )

    core = named_core if named_core.any() else _core(section, clusters, reference, candidates[strongest])
    for _ in range(0 if named_reference.any() else 2):
        reference = _purer_reference(section, core, reference, ~named_core)
        clusters = section.test(section.members, reference)
        core = named_core if named_core.any() else _core(section, clusters, reference, core)

    score = _tumor_score(section, clusters, core, reference, find_clones=not named_core.any())
    malignant = (without_specks(score >= 0.5, section.lattice, min_region) | named_core) & ~named_reference
    basis = "copy number and host-cell markers" if section.has_host_region else "copy number alone"
    if named_core.any() or named_reference.any():
        basis = (
            "the malignant groups named" if named_core.any() else "copy number against the reference named"
        )
    cnv_score = _cnv_score(section, core, reference)
    return Call("boundary", basis, malignant, reference, core, score, cnv_score, clusters, evidence)


def _top(values: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    count = min(max(MIN_POOL, round(REFERENCE_SHARE * len(values))), allowed.sum())
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(np.where(allowed, -values, np.inf), kind="stable")[:count]] = True
    return chosen


def _first_reference(section: Section, allowed: np.ndarray) -> np.ndarray:
    """The spots richest in host cells or, if those form no region, the most even along the genome."""
    if section.has_host_region:
        return _top(section.host, allowed)
    uneven = [unevenness(section.pool(member), section.genome).covariance for member in section.members]
    return _top(-np.array(uneven)[section.clusters], allowed)


def _without_boundary(
    section: Section, tests: pd.DataFrame, reference: np.ndarray, trust_reference: bool
) -> tuple[str, str] | None:
    """The status and its basis if the section is of one kind throughout."""
    differs = tests["aneuploid"].any()
    uneven = unevenness(section.pool(reference if differs else section.depth > 0), section.genome)
    # Real stroma is somewhat uneven too, so where host cells form a region it takes more to overrule them.
    if section.has_host_region:
        is_aneuploid = uneven.z >= SIGNIFICANT_Z and uneven.covariance >= UNEVEN_COVARIANCE
    else:
        is_aneuploid = uneven.z >= SIGNIFICANT_Z - 1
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
    return _top(sum(sign / max(sign.std(), 1e-12) for sign in signs), allowed & ~core)


def _tumor_score(
    section: Section, clusters: pd.DataFrame, core: np.ndarray, reference: np.ndarray, find_clones: bool
) -> np.ndarray:
    score = section.smooth(section.position(core, reference))
    dosage = section.position(core, reference, copy_number_only=True)
    amplitude = max(contrast(section.pool(core), section.pool(reference), section.genome).amplitude, 1e-12)
    clones, tissues = [core], [reference]
    for member, cluster in zip(section.members, clusters.itertuples(), strict=True):
        if (member & core).any():
            continue
        likeness = np.median(score[member])
        lacks_dosage = cluster.cnv_z < SIGNIFICANT_Z and dosage[member].mean() < likeness / 2
        if cluster.diploid or (lacks_dosage and cluster.variance >= OTHER_TISSUE_VARIANCE):
            # Normal epithelium resembles its carcinoma more than stroma does, so it needs its own zero.
            tissues.append(member)
        elif find_clones and cluster.aneuploid and cluster.cnv_amplitude / amplitude > max(likeness, 0) + 0.4:
            # More aneuploid than its likeness to the core explains: another clone.
            clones.append(member & ~reference)
    score = np.max(
        [np.min([section.smooth(section.position(one, zero)) for zero in tissues], axis=0) for one in clones],
        axis=0,
    )
    return score + _depth_term(section, core, reference)


def _depth_term(section: Section, core: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Tumour RNA leaks into nearly empty spots. Where the core is the denser side, depth breaks near ties."""
    level = section.smooth(np.log(np.maximum(section.depth, 1)))
    high, low = np.median(level[core]), np.median(level[reference])
    reach = np.clip((high - low) / 2, 0, 1)
    return DEPTH_WEIGHT * np.clip(level - (high + low) / 2, -reach, reach)


def _cnv_score(section: Section, core: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How much of the core's copy-number profile a spot has, as a root mean square log2 copy ratio."""
    if core.sum() < MIN_POOL:
        return np.zeros(len(core))
    amplitude = contrast(section.pool(core), section.pool(reference), section.genome).amplitude
    return amplitude / np.log(2) * section.position(core, reference, copy_number_only=True)
