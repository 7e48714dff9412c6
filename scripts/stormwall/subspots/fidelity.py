"""Reconstructed sub-spots against the true counts of each cell type in simulated mixtures."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.deconvolution.metrics import correlations
from stormwall.io.expression import TARGET_SUM, log_normalized, row_totals
from stormwall.stats.umap import umap
from stormwall.subspots.embedding import embed_counts, harmonize

MOST_EMBEDDED, MIN_COUNTS = 2500, 100


def type_profiles(parts: AnnData) -> pd.DataFrame:
    """Types x genes: the log of each type's pooled counts per 10,000."""
    codes, types = pd.factorize(parts.obs["cell_type"].astype(str), sort=True)
    sums = (sparse.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ parts.X).toarray()
    return pd.DataFrame(np.log1p(TARGET_SUM * sums / sums.sum(axis=1, keepdims=True)), types, parts.var_names)


def profile_table(predicted: AnnData, truth: AnnData, reference: AnnData) -> pd.DataFrame:
    """Per type and gene: the true, the reconstructed and the reference's own profile."""
    true = type_profiles(truth)
    true = true.loc[:, true.sum() > 0]
    others = {"predicted": type_profiles(predicted), "reference": type_profiles(reference)}
    columns = {"truth": true} | {name: table.reindex_like(true).fillna(0) for name, table in others.items()}
    table = pd.DataFrame({name: table.stack() for name, table in columns.items()})
    return table.rename_axis(["cell_type", "gene"]).reset_index()


def profile_scores(profiles: pd.DataFrame) -> pd.DataFrame:
    """Per type, the correlation with the truth of the reconstruction and of the reference alone."""
    wide = profiles.pivot(index="cell_type", columns="gene")
    scores = {name: correlations(wide[name], wide["truth"]) for name in ("predicted", "reference")}
    return pd.concat(scores, names=["profile", "cell_type"]).reset_index()


def subspot_scores(predicted: AnnData, truth: AnnData, reference: AnnData, most: int = 100) -> pd.Series:
    """Median Pearson correlation of single sub-spots with their truth, beside two simple guesses."""
    keys = truth.obs["barcode"].astype(str) + "|" + truth.obs["cell_type"].astype(str)
    found = np.flatnonzero(keys.isin(predicted.obs_names))
    found = found[:: max(1, len(found) // most)]
    spots = truth.obs["barcode"].to_numpy()
    whole = sparse.csr_matrix(spots[found, None] == spots, dtype=np.float32) @ truth.X
    guesses = {
        "predicted": log_normalized(predicted[keys.iloc[found].to_numpy()].X, "counts").toarray(),
        "reference": type_profiles(reference).loc[truth.obs["cell_type"].iloc[found]].to_numpy(),
        "whole_spot": log_normalized(whole, "counts").toarray(),
    }
    true = log_normalized(truth.X[found], "counts").toarray()
    return pd.Series(
        {
            name: np.nanmedian([np.corrcoef(a, b)[0, 1] for a, b in zip(guess, true, strict=True)])
            for name, guess in guesses.items()
        }
    )


def joint_umap(predicted: AnnData, truth: AnnData, seed: int = 0) -> pd.DataFrame:
    """A sample of both kinds of sub-spot in one UMAP, after Harmony, as in the paper."""
    rng, counts, labels = np.random.default_rng(seed), [], []
    for origin, parts in (("prediction", predicted), ("truth", truth)):
        depth = row_totals(parts.X)
        rows = np.sort(
            rng.permutation(np.flatnonzero(depth >= min(MIN_COUNTS, np.median(depth))))[:MOST_EMBEDDED]
        )
        counts.append(parts.X[rows])
        labels.append(parts.obs[["barcode", "cell_type"]].iloc[rows].astype(str).assign(origin=origin))
    table = pd.concat(labels, ignore_index=True)
    scores = embed_counts(sparse.vstack(counts, format="csr", dtype=np.float32), seed=seed)
    table[["umap_1", "umap_2"]] = umap(harmonize(scores, table["origin"].to_numpy(), seed), seed)
    return table
