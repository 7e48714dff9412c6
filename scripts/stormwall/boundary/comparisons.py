"""Pools of spots compared by copy number, by host cells and by expression."""

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.boundary.aneuploidy import contrast, pool
from stormwall.boundary.genome import Genome
from stormwall.boundary.lattice import smoothed
from stormwall.boundary.markers import host_score
from stormwall.io.expression import row_totals

MIN_POOL = 5
SIGNIFICANT_Z = 4.0
# The share of an expression difference that runs along the genome. Normal liver reaches 0.013.
ANEUPLOID_SHARE = 0.02
DIPLOID_SHARE = 0.015
# Pools whose log fold changes vary this much are different tissues, not more and less of the same.
OTHER_TISSUE_VARIANCE = 0.15


class Section:
    """A section's counts and clusters, and the comparisons that the call makes between pools of spots."""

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

    def test(self, groups: list[np.ndarray], reference: np.ndarray, host_rich: np.ndarray) -> pd.DataFrame:
        """One row per group: its copy-number change against the reference, and its lack of host cells."""
        baseline = self.pool(reference)
        rows = []
        for member in groups:
            row = {"covariance": 0.0, "error": np.inf, "variance": 0.02}
            if (member & ~reference).sum() >= MIN_POOL:
                change = contrast(self.pool(member & ~reference), baseline, self.genome)
                row = {name: getattr(change, name) for name in row}
            rows.append(row | {"host_depletion": self.host[host_rich].mean() - self.host[member].mean()})
        table = pd.DataFrame(rows)
        covariance, error, variance = table["covariance"], table["error"], table["variance"]
        return table.assign(
            cnv_amplitude=np.sqrt(covariance.clip(lower=0)),
            cnv_z=covariance / error,
            cnv_share=covariance / variance,
            aneuploid=(covariance >= SIGNIFICANT_Z * error) & (covariance >= ANEUPLOID_SHARE * variance),
            diploid=(covariance + 2 * error < DIPLOID_SHARE * variance) & (variance >= OTHER_TISSUE_VARIANCE),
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
