"""A test for copy-number change between two pools of spots that low depth cannot fool.

A gain or a loss moves hundreds of neighbouring genes together; a change of cell type moves genes one by
one. So the evidence is the covariance between the fold changes of *different* genes that lie near each
other. Counting noise is independent between genes: it widens the error bar and adds nothing to the estimate.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from stormwall.boundary.genome import Genome
from stormwall.io.expression import row_totals

# Variance of a gene's log fold change between cell types, which no depth removes.
_BIOLOGICAL_VARIANCE = 0.1
_CLIP_SD = 2.5
# Pairs lie up to 100 genes apart. Closer than 5 genes, or than 1 Mb for up to 40, they may share regulation.
_LAGS = (5, 40, 100)
_SHARED_REGULATION_BP = 1e6


@dataclass(frozen=True)
class Contrast:
    """Per-gene log fold changes in genome order, with their weights and their counting variance."""

    genome: Genome
    fold: np.ndarray
    weight: np.ndarray
    noise: np.ndarray

    def _pair_sum(self, values: np.ndarray) -> float:
        rank = np.arange(len(values))
        end = np.searchsorted(self.genome.chromosome, self.genome.chromosome, side="right")
        first = np.clip(self.genome.first_at(_SHARED_REGULATION_BP), rank + _LAGS[0], rank + _LAGS[1])
        running = np.concatenate([[0], np.cumsum(values)])
        partners = running[np.minimum(rank + _LAGS[2], end)] - running[np.minimum(first, end)]
        return float(values @ partners)

    @cached_property
    def covariance(self) -> float:
        """The mean squared log copy ratio, as far as it spans many genes."""
        return self._pair_sum(self.fold * self.weight) / max(self._pair_sum(self.weight), 1e-12)

    @cached_property
    def error(self) -> float:
        """The standard deviation of `covariance` if gene order meant nothing."""
        spread = np.sqrt(self._pair_sum((self.fold * self.weight) ** 2))
        return max(spread, 1e-12) / max(self._pair_sum(self.weight), 1e-12)

    @cached_property
    def variance(self) -> float:
        """How much expression differs at all, net of counting noise."""
        return max(float(np.average(self.fold**2 - self.noise, weights=self.weight**2)), 0.02)

    @property
    def z(self) -> float:
        return self.covariance / self.error

    @property
    def amplitude(self) -> float:
        return float(np.sqrt(max(self.covariance, 0)))

    def profile(self, sd_genes: float = 25) -> np.ndarray:
        """The log copy ratio at each gene."""
        terms = np.stack([self.fold * self.weight, self.weight])
        parts = [gaussian_filter1d(terms[:, span], sd_genes, mode="constant") for span in self.genome.spans]
        return np.divide(*np.hstack(parts))


def pool(counts: sparse.csr_matrix, member: np.ndarray) -> np.ndarray:
    """Summed counts of some spots. None weighs more than the median one, so a few deep spots cannot rule."""
    chosen = counts[member]
    depth = row_totals(chosen).astype(float)
    return chosen.T @ np.minimum(1, np.median(depth) / np.maximum(depth, 1))


def contrast(pooled: np.ndarray, reference: np.ndarray, genome: Genome) -> Contrast:
    """Compare two pools gene by gene, as binomial counts given their sum."""
    own, other = pooled[genome.columns], reference[genome.columns]
    share = own.sum() / (own.sum() + other.sum())
    total = own + other
    noise = 1 / np.maximum(total * share * (1 - share), 1e-6)
    # With few counts the logarithm is biased by depth, and its linear approximation is not.
    logarithm = np.log((own + share) / (other + 1 - share) * (1 - share) / share)
    fold = np.where(noise < 1 / 3, logarithm, (own - total * share) * noise)
    weight = 1 / (noise + _BIOLOGICAL_VARIANCE)
    level = np.log(total + 1)
    design = np.column_stack([_gene_traits(genome), level, level**2])
    for _ in range(2):
        fold = np.clip(_residual(fold, design, weight), *np.outer([-_CLIP_SD, _CLIP_SD], weight**-0.5))
    return Contrast(genome, fold, weight, noise)


def unevenness(pooled: np.ndarray, genome: Genome) -> Contrast:
    """The same statistic on plain expression levels. It needs no reference, and is far weaker."""
    ones = np.ones(len(genome))
    level = _residual(np.log(pooled[genome.columns] + 0.5), _gene_traits(genome), ones)
    return Contrast(genome, level, ones, 0 * ones)


def _gene_traits(genome: Genome) -> np.ndarray:
    """Short genes in dense, GC-rich regions are captured differently, which would look like dosage."""
    density = genome.first_at(1e6) - genome.first_at(-1e6)
    return np.column_stack([np.ones(len(genome)), np.log(density), np.log(genome.length)])


def _residual(values: np.ndarray, design: np.ndarray, weight: np.ndarray) -> np.ndarray:
    root = np.sqrt(weight)
    return values - design @ np.linalg.lstsq(design * root[:, None], values * root, rcond=1e-8)[0]
