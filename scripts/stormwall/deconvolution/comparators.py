"""Other deconvolution tools, called as their documentation suggests. Each gives spots x types fractions."""

import importlib
import logging
from types import ModuleType

import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.deconvolution.dwls import nnls
from stormwall.deconvolution.proportions import as_fractions, shared_counts
from stormwall.deconvolution.reference import summarize
from stormwall.errors import InputError
from stormwall.io.files import PathLike
from stormwall.io.tables import read_table

log = logging.getLogger(__name__)


def _optional(module: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"mixtures.comparators needs {package}: pip install {package}") from error


def plain_nnls(spots: AnnData, reference: AnnData) -> pd.DataFrame:
    counts, signatures = shared_counts(spots, summarize(reference))
    amounts = nnls(counts, signatures.means.to_numpy())
    return as_fractions(pd.DataFrame(amounts, spots.obs_names, signatures.means.index))


def flashdeconv(spots: AnnData, reference: AnnData) -> pd.DataFrame:
    model = _optional("flashdeconv", "flashdeconv").FlashDeconv()
    genes, labels = spots.var_names.intersection(reference.var_names), reference.obs["cell_type"].astype(str)
    types, cells = sorted(set(labels)), reference[:, genes].X
    means = np.vstack([np.asarray(cells[(labels == name).to_numpy()].mean(axis=0)) for name in types])
    amounts = model.fit_transform(spots[:, genes].X, means, np.asarray(spots.obsm["spatial"]))
    return as_fractions(pd.DataFrame(amounts, spots.obs_names, types))


def rctd(spots: AnnData, reference: AnnData) -> pd.DataFrame:
    package = _optional("rctd", "rctd-py")
    profiles, settings = package.Reference(reference, cell_min=1), package.RCTDConfig(compile=False)
    result = package.run_rctd(spots, profiles, mode="full", config=settings)
    amounts = pd.DataFrame(result.weights, spots.obs_names[result.pixel_mask], result.cell_type_names)
    return as_fractions(amounts.clip(lower=0).reindex(spots.obs_names, fill_value=0))


COMPARATORS = {"nnls": plain_nnls, "flashdeconv": flashdeconv, "rctd": rctd}


def read_other_fractions(path: PathLike, truth: pd.DataFrame) -> pd.DataFrame:
    """Any tool's result: spots in the first column, then one column of amounts per cell type."""
    types = list(truth.columns)
    table = read_table(path, required=types, numeric=types)
    amounts = table.set_index(table.columns[0])[types] if table.columns[0] not in types else None
    if amounts is None or amounts.index.has_duplicates or not amounts.index.isin(truth.index).any():
        raise InputError(f"{path}: the first column must name each mixture once, like {truth.index[0]}.")
    if np.isinf(amounts.to_numpy(float)).any():
        raise InputError(f"{path} holds an infinite amount.")
    if (missing := (~truth.index.isin(amounts.index)).sum()) > 0:
        log.warning("%s lacks %d spots; they are scored as even mixtures", path, missing)
    return as_fractions(amounts.reindex(truth.index).fillna(0).clip(lower=0))
