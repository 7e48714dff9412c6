"""RNA and cell fractions of a section's spots, by either estimator."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.deconvolution.count_model import fit_count_model
from stormwall.deconvolution.reference import Signatures
from stormwall.deconvolution.topics import fit_by_topic
from stormwall.errors import InputError
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result, write_result

log = logging.getLogger(__name__)

NUMBER_VARIANCE = 2.5  # of a type's log amount in a spot, on the scale of one cell's variance in log size


def shared_counts(spots: AnnData, signatures: Signatures) -> tuple[sparse.csr_matrix, Signatures]:
    """Counts and signatures of the genes that both detected: a probe panel leaves the others at zero."""
    counts = sparse.csr_matrix(spots.X)
    detected = np.asarray(counts.sum(axis=0)).ravel() > 0
    signatures = signatures.matched(spots.var[detected])
    return counts[:, spots.var_names.get_indexer(signatures.profiles.columns)], signatures


def deconvolve(
    spots: AnnData,
    signatures: Signatures,
    method: str = "counts",
    genes: int = 2000,
    adapt: bool = True,
    min_fraction: float = 0.01,
    markers: pd.DataFrame | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Spots x types RNA fractions. `dwls` needs the `markers`, and obs columns location and cluster."""
    counts, matched = shared_counts(spots, signatures)
    log.info("%s: %d spots, %d genes shared with the reference", method, *counts.shape)
    if method == "counts":
        amounts = fit_count_model(counts, matched.profiles.to_numpy(), genes, adapt)
    elif markers is None:
        raise InputError("DWLS needs the reference's markers.")
    else:
        renamed = markers.assign(gene=markers["gene"].map(matched.section_names))
        amounts, candidates = fit_by_topic(counts, matched, renamed, spots.obs, min_fraction, seed)
        log.info("Candidate types:\n%s", candidates.astype(int).to_string())
    return as_fractions(pd.DataFrame(amounts, spots.obs_names, matched.profiles.index), min_fraction)


def as_fractions(amounts: pd.DataFrame, min_fraction: float = 0.0) -> pd.DataFrame:
    """Rows that sum to 1, without the types under `min_fraction`. A row of zeros is shared out evenly."""
    values = amounts.to_numpy(float, copy=True)
    values[values.sum(axis=1) == 0] = 1
    floor = np.minimum(min_fraction * values.sum(axis=1), values.max(axis=1))
    values[values < floor[:, None]] = 0
    return pd.DataFrame(values / values.sum(axis=1, keepdims=True), amounts.index, amounts.columns)


def cell_fractions(rna: pd.DataFrame, signatures: Signatures) -> pd.DataFrame:
    """A type with little RNA per cell needs more cells for the same share of molecules.

    Where cells of one type differ much in size, a large share is partly large cells and not more of them,
    so the fractions regress towards each other. With cells of even size this is the plain division.
    """
    types = signatures.cell_types
    size_variance = np.average(types["rna_spread"] ** 2, weights=types["cells"])
    reliability = NUMBER_VARIANCE / (NUMBER_VARIANCE + size_variance)
    return as_fractions((rna / types["rna_content"][rna.columns]) ** reliability)


def write_fractions(fractions: pd.DataFrame, path: PathLike) -> None:
    write_result(fractions.rename_axis(index="barcode", columns=None).reset_index(), path)


def read_fractions(path: PathLike) -> pd.DataFrame:
    return read_result(path).set_index("barcode").astype(float)
