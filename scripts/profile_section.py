from stormwall.job import start_job

import anndata
import numpy as np
import pandas as pd

from stormwall.atlas.cell_types import CellTyper, types_from_table
from stormwall.atlas.profiles import label_profiles
from stormwall.errors import about
from stormwall.io.expression import log_normalized
from stormwall.io.labels import label_column
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
sample, section = job.wildcards.sample, anndata.read_h5ad(job.input.section)
motifs, genes = read_result(job.input.cells)["motif"].astype(str), section.var_names
values = log_normalized(section.X, section.uns["expression"])

with about(f"sample {sample}"):
    if job.input.model:
        types = CellTyper.load(job.input.model).predict(values, genes, job.params.min_confidence)
    elif job.input.table:
        types = pd.DataFrame(
            {"cell_type": types_from_table(job.input.table, sample, section.obs_names), "confidence": np.nan}
        )
    else:
        types = pd.DataFrame(
            {"cell_type": label_column(section.obs, job.params.column).array, "confidence": np.nan}
        )
types.insert(0, "cell_id", section.obs_names)
if "cell_area" in section.obs:
    types["cell_area"] = pd.to_numeric(section.obs["cell_area"].to_numpy(), errors="coerce")
write_result(types, job.output.cell_types)

pairs = pd.DataFrame({"sample": sample, "motif": motifs, "cell_type": types["cell_type"].astype(str)})
write_result(pairs.value_counts().reset_index(name="cells"), job.output.counts)
counts = section.X if section.uns["expression"] == "counts" else None
write_result(label_profiles(values, counts, motifs, genes), job.output.by_motif)
write_result(label_profiles(values, None, types["cell_type"], genes), job.output.by_type)
ranks = pd.DataFrame()
if section.n_vars:
    from stormwall.stats.markers import rank_sums

    ranks = rank_sums(values, motifs, genes)
write_result(ranks, job.output.ranks)
