"""Each spot's place between the reference (0) and the malignant core (1), and the region that follows."""

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.boundary.aneuploidy import contrast
from stormwall.boundary.comparisons import MIN_POOL, OTHER_TISSUE_VARIANCE, SIGNIFICANT_Z, Section
from stormwall.boundary.lattice import without_specks

MIN_HOST_DEPLETION = 0.3
DEPTH_WEIGHT = 0.2
# A little under halfway, since the core is the purest part of a tumour.
THRESHOLD = 0.45
# Where the score falls by SHARP_EDGE across a spot, it needs EDGE_SHARE of its best neighbour's to be Mal.
SHARP_EDGE = 0.5
EDGE_SHARE = 0.75


def tumor_score(
    section: Section, clusters: pd.DataFrame, core: np.ndarray, normal: list[np.ndarray], find_clones: bool
) -> np.ndarray:
    """`normal` holds the reference, then any other pool that is known to be normal."""
    reference = normal[0]
    score = section.smooth(section.position(core, reference))
    dosage = section.position(core, reference, copy_number_only=True)
    amplitude = max(contrast(section.pool(core), section.pool(reference), section.genome).amplitude, 1e-12)
    clones, tissues = [core], [spots & ~core for spots in normal if (spots & ~core).any()]
    for member, cluster in zip(section.members, clusters.itertuples(), strict=True):
        if (member & core).any():
            continue
        likeness = np.median(score[member])
        lacks_dosage = cluster.cnv_z < SIGNIFICANT_Z and dosage[member].mean() < likeness / 2
        too_flat = cluster.covariance + 2 * cluster.error < (likeness * amplitude / 2) ** 2
        if cluster.diploid or (lacks_dosage and (too_flat or cluster.variance >= OTHER_TISSUE_VARIANCE)):
            # Normal epithelium resembles its carcinoma more than stroma does, so it needs its own zero.
            tissues += [member] if np.quantile(score[member], 0.9) > 0.4 else []
        elif find_clones and cluster.aneuploid and cluster.cnv_amplitude / amplitude > max(likeness, 0) + 0.4:
            # More aneuploid than its likeness to the core explains: another clone.
            clones.append(member & ~reference)
    score = np.max(
        [np.min([_likeness(section, one, zero) for zero in tissues], axis=0) for one in clones], axis=0
    )
    return score + _depth_term(section, core, reference)


def _likeness(section: Section, one: np.ndarray, zero: np.ndarray) -> np.ndarray:
    """Expression counts twice. Copy number and host cells are noisier, but err in other places."""
    expression = section.smooth(section.position(one, zero))
    signs = [expression, expression, section.smooth(section.position(one, zero, copy_number_only=True))]
    high, low = section.host[zero].mean(), section.host[one].mean()
    if section.has_host_region and high - low >= MIN_HOST_DEPLETION:
        # Normal parenchyma lacks host cells too, so their absence only counts where expression agrees.
        signs.append(np.clip((high - section.host) / (high - low), 0, np.clip(2 * expression, 0, 1)))
    return np.mean(signs, axis=0)


def _depth_term(section: Section, core: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Tumour RNA leaks into nearly empty spots. Where the core is the denser side, depth breaks near ties."""
    level = section.smooth(np.log(np.maximum(section.depth, 1)))
    high, low = np.median(level[core]), np.median(level[reference])
    reach = np.clip((high - low) / 2, 0, 1)
    return DEPTH_WEIGHT * np.clip(level - (high + low) / 2, -reach, reach)


def cnv_score(section: Section, core: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How much of the core's copy-number profile a spot has, as a root mean square log2 copy ratio."""
    if core.sum() < MIN_POOL:
        return np.zeros(len(core))
    amplitude = contrast(section.pool(core), section.pool(reference), section.genome).amplitude
    return amplitude / np.log(2) * section.position(core, reference, copy_number_only=True)


def malignant_region(score: np.ndarray, lattice: sparse.csr_matrix, min_region: int) -> np.ndarray:
    """Spots above the threshold, less the mixed ones that a sharp edge runs through."""
    region = without_specks(score >= THRESHOLD, lattice, min_region)
    bounded = np.clip(score, 0, 1)
    highest, lowest = _neighbor_max(bounded, lattice), 1 - _neighbor_max(1 - bounded, lattice)
    straddles = (highest - lowest >= SHARP_EDGE) & (score < EDGE_SHARE * highest)
    return region & ~straddles


def _neighbor_max(values: np.ndarray, lattice: sparse.csr_matrix) -> np.ndarray:
    return lattice.multiply(values[None]).max(axis=1).toarray().ravel()
