"""Gene positions from a GTF, a GFF3 or a table, matched to a section by Ensembl id or symbol."""

import gzip
import logging
import re
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from stormwall.errors import InputError, about
from stormwall.io.files import PathLike
from stormwall.io.tables import read_table

log = logging.getLogger(__name__)

ENSEMBL_ID = r"ENS[A-Z]*G\d{6,}(?:\.\d+)?"
PLACE = ["chromosome", "start", "end"]
_ALIASES = {
    **dict.fromkeys(("symbol", "gene_symbol", "gene_name", "hgnc_symbol", "name"), "gene"),
    **dict.fromkeys(("ensg", "ensembl_gene_id", "gene_ids", "Gene stable ID"), "gene_id"),
    **dict.fromkeys(
        ("chr", "chrom", "seqnames", "chromosome_name", "Chromosome/scaffold name"), "chromosome"
    ),
    **dict.fromkeys(("start_position", "Gene start (bp)"), "start"),
    **dict.fromkeys(("stop", "end_position", "Gene end (bp)"), "end"),
}
_ATTRIBUTE = re.compile(r'(?:^|;)\s*(gene_id|gene_name|Name)[ =]"?([^";\n]+)')
_SYMBOL_COLUMNS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name", "symbol", "SYMBOL")


def read_gene_positions(path: PathLike) -> pd.DataFrame:
    """Columns gene, gene_id (either may be empty), chromosome (without `chr`), start and end."""
    path = Path(path)
    first = [] if path.suffix.lower() in (".xlsx", ".xlsm") else _first_record(path)
    if len(first) == 9 and first[3].isdecimal() and first[6] in "+-.":
        table = _read_annotation(path)
    elif len(first) == 4 and first[2].isdecimal() and first[3].isdecimal():
        table = _read_gene_order(path)
    else:
        table = read_table(path, PLACE, ("start", "end"), _ALIASES, optional=("gene", "gene_id"))
        if "gene" not in table and "gene_id" not in table:
            table = table.rename(columns={table.columns.drop(PLACE)[0]: "gene"} if table.shape[1] > 3 else {})
    table = table.reindex(columns=["gene", "gene_id", *PLACE], fill_value="")
    table = table[np.isfinite(table[["start", "end"]].astype(float)).all(axis=1)].copy()
    is_id = table["gene"].str.fullmatch(ENSEMBL_ID).astype(bool)
    table.loc[is_id, "gene_id"], table.loc[is_id, "gene"] = table.loc[is_id, "gene"], ""
    table["gene_id"] = _without_version(table["gene_id"])
    table["chromosome"] = table["chromosome"].str.replace("^chr", "", case=False, regex=True)
    table = table[((table["gene"] != "") | (table["gene_id"] != "")) & (table["chromosome"] != "")]
    if table.empty:
        raise InputError(f"{path} lists no gene with a name and a position")
    return table.astype({"start": np.int64, "end": np.int64}).reset_index(drop=True)


def _open(path: Path) -> IO[str]:
    return (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace")


def _first_record(path: Path) -> list[str]:
    try:
        with _open(path) as lines:
            line = next((line.strip() for line in lines if line.strip() and line[0] != "#"), "")
    except (OSError, EOFError) as error:
        raise InputError(f"{path} cannot be read ({error})") from error
    fields = line.split("\t")
    return fields if len(fields) == 9 else re.split(r"[\s,;]+", line.replace('"', ""))


def _read_gene_order(path: Path) -> pd.DataFrame:
    """inferCNV's gene order file, which has no header."""
    with _open(path) as lines:
        records = [re.split(r"[\s,;]+", line.strip().replace('"', "")) for line in lines if line[0] != "#"]
    records = [fields for fields in records if any(fields)]
    for fields in records:
        if len(fields) != 4 or not (fields[2] + fields[3]).isdecimal():
            raise InputError(f"{path}: `{' '.join(fields)}` is not a gene, a chromosome, a start and an end")
    return pd.DataFrame(records, columns=["gene", *PLACE])


def _read_annotation(path: Path) -> pd.DataFrame:
    """A gene's own line if the file has such lines, or else the span of its exons."""
    genes: list[tuple[str, str, str, int, int]] = []
    exons: list[tuple[str, str, str, int, int]] = []
    with about(str(path)), _open(path) as lines:
        try:
            for line in lines:
                fields = line.split("\t")
                if len(fields) == 9 and (fields[2] == "gene" or (fields[2] == "exon" and not genes)):
                    found = dict(_ATTRIBUTE.findall(fields[8]))
                    name, id_ = found.get("gene_name", found.get("Name", "")), found.get("gene_id", "")
                    record = (name or id_, id_, fields[0], int(fields[3]), int(fields[4]))
                    (genes if fields[2] == "gene" else exons).append(record)
        except (OSError, EOFError, ValueError) as error:
            raise InputError(f"the annotation is damaged ({error})") from error
    table = pd.DataFrame(genes or exons, columns=["gene", "gene_id", *PLACE])
    by_gene = table.groupby(["gene", "gene_id", "chromosome"], sort=False, as_index=False)
    return by_gene.agg(start=("start", "min"), end=("end", "max"))


def _without_version(ids: pd.Series) -> pd.Series:
    return ids.str.replace(r"^(ENS\w+)\.\d+$", r"\1", regex=True)


def annotate_genes(var: pd.DataFrame, positions: pd.DataFrame) -> pd.DataFrame:
    """Index `var` by symbol where one is known, with `gene_ids` and each gene's place ("" and -1 if none)."""
    names = var.index.to_series().astype(str).reset_index(drop=True)
    is_id = names.str.fullmatch(ENSEMBL_ID).astype(bool)
    own_ids = var["gene_ids"].astype(str).to_numpy() if "gene_ids" in var else ""
    ids = _without_version(names.where(is_id, own_ids))
    if column := next((name for name in _SYMBOL_COLUMNS if name in var), None):
        names = names.where(~is_id | var[column].isna().to_numpy(), var[column].astype(str).to_numpy())

    # A gene that is listed twice takes its place on the chromosome proper, not on a patch.
    positions = positions.iloc[np.argsort(positions["chromosome"].str.len().to_numpy() > 2, kind="stable")]
    row = _rows(positions["gene_id"], ids)
    # Case matters: a mouse gene must not take the place of its human namesake.
    row = np.where(row < 0, _rows(positions["gene"], names), row)
    if (row >= 0).mean() < 0.02:
        listed = (positions["gene"].iloc[0] or positions["gene_id"].iloc[0]) if len(positions) else ""
        raise InputError(
            f"only {(row >= 0).sum()} of its {len(row):,} genes (such as {', '.join(names[:3])}) are in "
            f"`references.gene_positions` (which has {listed}). Give positions for this species; "
            "a GTF matches both symbols and Ensembl ids."
        )
    log.info("%d of %d genes have a position", (row >= 0).sum(), len(row))
    matched = positions.reset_index(drop=True).reindex(row).reset_index(drop=True)
    needs_symbol = names.str.fullmatch(ENSEMBL_ID).astype(bool) & (matched["gene"].fillna("") != "")
    annotated = matched[PLACE].fillna({"chromosome": "", "start": -1, "end": -1})
    annotated = annotated.astype({"start": np.int64, "end": np.int64}).assign(gene_ids=ids)
    return annotated.set_axis(pd.Index(names.mask(needs_symbol, matched["gene"]).to_numpy(), dtype=object))


def _rows(keys: pd.Series, wanted: pd.Series) -> np.ndarray:
    usable = np.flatnonzero((keys != "") & ~keys.duplicated())
    return np.append(usable, -1)[pd.Index(keys.iloc[usable]).get_indexer(wanted)]
