"""Gene sets in GMT files, and their over-representation in a list of genes."""

import gzip
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from stormwall.errors import InputError
from stormwall.stats.multiple import benjamini_hochberg


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read a GMT file, plain or gzipped: on each line a name, a description and genes, between tabs."""
    opener = gzip.open if str(path).endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            rows = [[field.strip() for field in line.split("\t")] for line in lines]
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the gene sets in {path}: {error}") from error
    # Enrichr appends a weight to each gene, as in "TP53,1.0".
    sets = {row[0]: list(dict.fromkeys(gene.split(",")[0] for gene in row[2:] if gene)) for row in rows}
    sets = {name: genes for name, genes in sets.items() if name and genes}
    if not sets:
        raise InputError(
            f"{path} holds no gene sets. Each line needs a name, a description and genes, between tabs."
        )
    return sets


def over_representation(
    genes: Iterable[str],
    background: Iterable[str],
    gene_sets: Mapping[str, Iterable[str]],
    min_size: int = 3,
    max_size: int = 500,
) -> pd.DataFrame:
    """One-sided hypergeometric test of each set; symbols match whatever their case.

    `background` is every gene that could have been selected, and set sizes are counted within it.
    Columns: term, overlap, size, selected, background, fold_enrichment, p, q, genes. Smallest p first.
    """
    universe = {gene.upper(): gene for gene in background}
    selected = {gene.upper() for gene in genes} & universe.keys()
    rows = []
    for term, members in gene_sets.items() if selected else ():
        measured = universe.keys() & map(str.upper, members)
        if min_size <= len(measured) <= max_size:
            hits = sorted(universe[gene] for gene in measured & selected)
            rows.append((term, len(hits), len(measured), ", ".join(hits)))
    table = pd.DataFrame(rows, columns=["term", "overlap", "size", "genes"]).astype(
        {"overlap": int, "size": int}
    )
    table["selected"], table["background"] = len(selected), len(universe)
    table["fold_enrichment"] = table["overlap"] * len(universe) / (table["size"] * len(selected))
    # Thousands of terms share a few hundred (overlap, size) pairs.
    pairs, pair_of = np.unique(table[["overlap", "size"]].to_numpy(), axis=0, return_inverse=True)
    table["p"] = hypergeom.sf(pairs[:, 0] - 1, len(universe), pairs[:, 1], len(selected))[pair_of.ravel()]
    table["q"] = benjamini_hochberg(table["p"])
    table["genes"] = table.pop("genes")
    return table.sort_values(["p", "term"], ignore_index=True)
