"""Connectivity of the boundary signature with perturbation signatures, as in the Connectivity Map."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from stormwall.errors import InputError
from stormwall.io.files import PathLike
from stormwall.io.tables import read_table
from stormwall.survival.bulk import read_bulk

BLOCK = 1000
DESCRIPTION = ["perturbation", "cell_line", "perturbation_type"]
CMAP_NAMES = {
    "sig_id": "signature", "pert_iname": "perturbation", "cmap_name": "perturbation", "cell_id": "cell_line",
    "cell_iname": "cell_line", "pert_type": "perturbation_type", "gene_id": "id", "pr_gene_id": "id",
    "gene_symbol": "gene", "pr_gene_symbol": "gene",
}  # fmt: skip


def read_perturbations(path: PathLike, gene_map: PathLike | None = None) -> Iterator[pd.DataFrame]:
    """Blocks of signatures x genes, from a table of genes by signatures or a GCTX file."""
    table = read_table(gene_map, ("id", "gene"), aliases=CMAP_NAMES) if gene_map else None
    symbols = {} if table is None else dict(zip(table["id"], table["gene"], strict=True))
    if Path(path).suffix.lower() != ".gctx":
        yield read_bulk([Path(path)], symbols, kind="log").rename(columns=symbols)
        return
    try:
        with h5py.File(path) as file:
            genes, names = ([_text(name) for name in file[f"0/META/{axis}/id"][:]] for axis in ("ROW", "COL"))
            for first in range(0, len(names), BLOCK):
                values = file["0/DATA/0/matrix"][first : first + BLOCK]
                yield pd.DataFrame(values, names[first : first + BLOCK], genes).rename(columns=symbols)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} cannot be read as a GCTX file: {error}") from error


def _text(name: object) -> str:
    return (name.decode() if isinstance(name, bytes) else str(name)).strip()


def enrichment_scores(values: np.ndarray, ranks: np.ndarray, member: np.ndarray) -> np.ndarray:
    """The weighted Kolmogorov-Smirnov score of one gene set in each row; rank 0 is the most raised gene.

    The running sum peaks just after a member and dips just before one, so only those places are looked at.
    """
    order = np.argsort(ranks[:, member], axis=1)
    position, weight = (np.take_along_axis(a[:, member], order, axis=1) for a in (ranks, np.abs(values)))
    weight = (weight + 1e-12) / (weight + 1e-12).sum(axis=1, keepdims=True)
    after = weight.cumsum(axis=1) - (position - np.arange(member.sum())) / max((~member).sum(), 1)
    top, bottom = after.max(axis=1), (after - weight).min(axis=1)
    return np.where(top > -bottom, top, bottom)


def connectivity(signatures: pd.DataFrame, up: list[str], down: list[str]) -> pd.DataFrame:
    """Per signature, (ES_up - ES_down) / 2 where the two differ in sign, else 0. Negative means reversal."""
    genes = signatures.columns.str.upper()
    members = {name: genes.isin([gene.upper() for gene in own]) for name, own in (("up", up), ("down", down))}
    for name, member in members.items():
        if not member.any():
            raise InputError(
                f"none of the boundary's {name} genes is in drugs.signatures, whose genes are named like "
                f"{genes[0]}. If those are ids, give drugs.gene_map."
            )
    values = signatures.fillna(0).to_numpy(float)
    ranks = np.empty(values.shape, int)
    np.put_along_axis(ranks, np.argsort(-values, axis=1, kind="stable"), np.arange(len(genes))[None], axis=1)
    es_up, es_down = (enrichment_scores(values, ranks, member) for member in members.values())
    score = np.where(es_up * es_down < 0, (es_up - es_down) / 2, 0)
    return pd.DataFrame(
        {"signature": signatures.index, "es_up": es_up, "es_down": es_down, "connectivity": score}
    )


def normalize(scores: pd.DataFrame, metadata: PathLike | None = None) -> pd.DataFrame:
    """Divide by the mean score of the same sign, cell line and perturbation type. Best reversal first."""
    if metadata:
        table = read_table(metadata, ("signature",), aliases=CMAP_NAMES, optional=DESCRIPTION)
        table = table.drop_duplicates("signature").filter(["signature", *DESCRIPTION])
        if not scores["signature"].isin(table["signature"]).any():
            raise InputError(
                f"{metadata} describes none of the signatures, such as {scores['signature'].iloc[0]}."
            )
        scores = scores.merge(table, how="left", on="signature")
    described = scores.reindex(columns=DESCRIPTION).astype(object).fillna("")
    described["perturbation"] = described["perturbation"].where(
        described["perturbation"] != "", scores["signature"]
    )
    scores = scores.assign(**described)
    raw = scores["connectivity"]
    typical = (
        raw.abs().groupby([scores["cell_line"], scores["perturbation_type"], np.sign(raw)]).transform("mean")
    )
    scores["normalized"] = (raw / typical).fillna(0)
    return scores.sort_values("normalized", kind="stable", ignore_index=True)
