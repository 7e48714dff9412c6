"""The genes that copy number is read from, in their order along the autosomes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.errors import InputError

MIN_GENES = 200
# Beyond the best-measured genes come mostly tissue-specific ones, whose levels say little about dosage.
_MOST_GENES = 8000
_MIN_TOTAL_COUNT = 30
_RECEPTOR_LOCI = r"(?i)IG[HKL][VDJCAGME]\d?($|[\d\-D])|TR[ABGD][VDJC](\d|$)|HLA-|H2-"


@dataclass(frozen=True)
class Genome:
    """`columns` are the genes' columns in the count matrix; the other arrays follow their order."""

    columns: np.ndarray
    chromosome: np.ndarray
    start: np.ndarray
    length: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def spans(self) -> list[slice]:
        """One slice per chromosome."""
        edges = [0, *(np.flatnonzero(np.diff(self.chromosome)) + 1), len(self)]
        return list(map(slice, edges, edges[1:]))

    def first_at(self, offset_bp: float) -> np.ndarray:
        """For each gene, the first one at least `offset_bp` further on, within its chromosome's span."""
        position = self.chromosome * 1e11 + self.start
        return np.searchsorted(position, position + offset_bp)

    def shuffled(self, seed: int) -> "Genome":
        """The control: every gene at another's place. Expression is untouched, copy number is gone."""
        order = np.random.default_rng(seed).permutation(len(self))
        return Genome(self.columns[order], self.chromosome, self.start, self.length[order])

    def windows(self, size: int = 101, step: int = 10) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Genes x windows triangular weights that sum to 1, and the middle gene of each window.

        As in infercnvpy, a chromosome with no more genes than a window gets one flat window.
        """
        triangle = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1))
        genes, weights = [], []
        for span in self.spans:
            count = span.stop - span.start
            kernel = triangle if count > size else np.ones(count)
            for first in range(span.start, span.stop - len(kernel) + 1, step):
                genes.append(np.arange(first, first + len(kernel)))
                weights.append(kernel / kernel.sum())
        starts = np.cumsum([0, *map(len, genes)])
        matrix = sparse.csc_matrix((np.concatenate(weights), np.concatenate(genes), starts), dtype=np.float32)
        matrix.resize(len(self), len(genes))
        return matrix.tocsr(), np.array([window[len(window) // 2] for window in genes])


def order_genes(var: pd.DataFrame, usable: np.ndarray) -> Genome:
    """The usable genes that lie on a numbered chromosome. `var` has chromosome, start and end."""
    number = _autosome(var)
    columns = np.flatnonzero(usable & np.isfinite(number))
    if len(columns) < MIN_GENES:
        raise InputError(
            f"copy number needs {MIN_GENES} expressed genes with a position on a numbered chromosome, and "
            f"{len(columns)} have one. Check that `references.gene_positions` is for this species."
        )
    start, end = var["start"].to_numpy(), var["end"].to_numpy()
    columns = columns[np.lexsort((start[columns], number[columns]))]
    return Genome(columns, number[columns].astype(int), start[columns], np.abs(end - start)[columns] + 1)


def informative_genes(counts: sparse.csr_matrix, var: pd.DataFrame) -> Genome:
    """Well-measured genes outside the antigen-receptor and MHC loci, where immune cells mimic a gain."""
    totals = np.asarray(counts.sum(axis=0)).ravel()
    totals[np.asarray(var.index.str.match(_RECEPTOR_LOCI), bool) | np.isnan(_autosome(var))] = 0
    return order_genes(var, totals >= max(_MIN_TOTAL_COUNT, np.sort(totals)[-_MOST_GENES:][0]))


def _autosome(var: pd.DataFrame) -> np.ndarray:
    names = var["chromosome"].astype(str).str.removeprefix("chr")
    return pd.to_numeric(names, errors="coerce").to_numpy(float)
