"""From a section's embedding to its labels. New sections and training sections take the same path."""

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.motifs.batches import align
from stormwall.motifs.centroids import memberships, nearest
from stormwall.motifs.domains import assign_domains, neighbour_mean

_PREFIXES = {"tumor": ("M", "D"), "normal": ("N", "ND")}


def label_cells(
    embedding: np.ndarray,
    neighbours: sparse.csr_matrix,
    clusters: dict[str, np.ndarray],
    tissue: str = "tumor",
) -> pd.DataFrame:
    """Each cell's `motif` and `domain`, and whether it is `unfamiliar`: far from every known state."""
    if "batch_anchors" in clusters:
        spread = float(clusters["batch_spread"])
        embedding = align(embedding, clusters["batch_anchors"], spread, clusters["batch_targets"])
    motifs = nearest(embedding, clusters["motif_centroids"])[0]
    states = memberships(embedding, clusters["state_centroids"], float(clusters["state_spread"]))
    evidence = np.vstack([np.log(chunk @ clusters["domain_enrichment"]) for chunk in states])
    domains = assign_domains(evidence, neighbour_mean(neighbours), int(clusters["domain_reach"]))
    motif_prefix, domain_prefix = _PREFIXES[tissue]
    return pd.DataFrame(
        {
            "motif": _named(motifs, motif_prefix, len(clusters["motif_centroids"])),
            "domain": _named(domains, domain_prefix, evidence.shape[1]),
            "unfamiliar": nearest(embedding, clusters["state_centroids"])[1] > clusters["familiar_within"],
        }
    )


def _named(codes: np.ndarray, prefix: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [f"{prefix}{number}" for number in range(count)])
