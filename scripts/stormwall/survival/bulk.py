"""Bulk expression tables, as log values with one row per patient."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.errors import InputError, about
from stormwall.io.rows import MISSING_NUMBERS
from stormwall.io.tables import read_table
from stormwall.survival.barcodes import is_primary_tumor, patient_of

log = logging.getLogger(__name__)

SYMBOL_HEADERS = ("symbol", "hugo_symbol", "gene_symbol", "gene_name", "gene")
ID_HEADERS = ("entrez", "entrez_id", "entrez_gene_id", "ensembl_id", "gene_id", "gene_type")
LARGEST_LOG_VALUE = 50
# The total over fewer genes than this says more about those genes than about sequencing depth.
GENES_FOR_DEPTH = 1000


def read_bulk(
    paths: Sequence[str | Path], gene_map: str | Path | dict[str, str] | None = None, kind: str = "auto"
) -> pd.DataFrame:
    """Read tables of genes by samples. A patient's primary tumour samples are averaged, and others dropped.

    `kind` is `log` (kept), `counts` (log2 of counts per million + 1), `linear` (log2 of x + 1) or `auto`.
    `gene_map` has the columns `id` and `gene`, as Xena's probemaps do, for tables of Ensembl ids.
    """
    symbols = gene_map or {}
    if not isinstance(symbols, dict):
        symbols = dict(read_table(symbols, ("id", "gene"))[["id", "gene"]].to_numpy())
    tables = []
    for path in paths:
        table = _read_matrix(Path(path))
        with about(str(path)):
            tables.append(_by_symbol(_as_log(_numbers_by_gene(table), kind), symbols).T)
    samples = pd.concat(tables, join="inner")
    primary = samples[[is_primary_tumor(name) for name in samples.index]]
    patients = primary.groupby([patient_of(name) for name in primary.index]).mean().rename_axis("patient")
    log.info("%d samples, %d of primary tumours, %d patients", len(samples), len(primary), len(patients))
    return patients


def _read_matrix(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".xlsx":
        return read_table(path)
    # A transcriptome has tens of millions of cells, too many to hold as text first.
    try:
        separator = max("\t,;", key=lambda mark: len(pd.read_csv(path, sep=mark, nrows=0).columns))
        decimal = "," if separator == ";" else "."
        table = pd.read_csv(path, sep=separator, decimal=decimal, converters={0: str}, low_memory=False)
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a table of genes by samples ({error})") from error
    # R leaves out the header cell over the row names.
    return table if isinstance(table.index, pd.RangeIndex) else table.reset_index(names="gene")


def _numbers_by_gene(table: pd.DataFrame) -> pd.DataFrame:
    table = table.dropna(how="all", axis=1).rename(columns=str.strip)
    headers = {name.lower(): name for name in table.columns}
    names = next((headers[name] for name in SYMBOL_HEADERS if name in headers), table.columns[0])
    labels = {names, table.columns[0], *(headers.get(name) for name in (*SYMBOL_HEADERS, *ID_HEADERS))}
    values = table.drop(columns=[name for name in labels if name is not None]).set_axis(
        table[names].astype(str).str.strip()
    )
    if values.empty:
        raise InputError("it needs a header on its first line, a column of genes and one column per sample")
    for name in values.columns[[not pd.api.types.is_numeric_dtype(dtype) for dtype in values.dtypes]]:
        cells = values[name].astype(str).str.strip()
        try:
            values[name] = cells.mask(cells.str.lower().isin(MISSING_NUMBERS)).astype(float)
        except ValueError as error:
            raise InputError(f"column `{name}` is not numeric ({error})") from error
    values = values.loc[values.index != ""].astype(np.float32)
    return values.T if table.columns[0].lower() in ("patient", "patient_id") else values


def _as_log(values: pd.DataFrame, kind: str) -> pd.DataFrame:
    values = values.where(np.isfinite(values))
    if kind == "auto":
        linear = "counts" if len(values) >= GENES_FOR_DEPTH else "linear"
        kind = linear if values.max().max() > LARGEST_LOG_VALUE else "log"
        log.info("expression scale: auto -> %s", kind)
    if kind == "log":
        return values
    if values.min().min() < 0:
        raise InputError("it has negative values, so it is not counts; set `survival.expression_scale: log`")
    return np.log2(1 + (1e6 * values / values.sum() if kind == "counts" else values))


def _by_symbol(values: pd.DataFrame, symbols: dict[str, str]) -> pd.DataFrame:
    """Name rows by symbol. Of rows that share one, keep the most expressed."""
    unversioned = {name.partition(".")[0]: symbol for name, symbol in symbols.items()}
    names = [unversioned.get(name.partition(".")[0], name.partition("|")[0]) for name in values.index]
    if sum(name.startswith("ENS") for name in names) > len(names) / 2:
        raise InputError("its genes are Ensembl ids; give `survival.gene_map`, a table with `id` and `gene`")
    order = np.argsort(-values.mean(axis=1).fillna(-np.inf).to_numpy(), kind="stable")
    return values.set_axis(names).iloc[np.sort(order[~pd.Index(names)[order].duplicated()])]
