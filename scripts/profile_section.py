from stormwall.job import start_job

import h5py
import numpy as np
import pandas as pd

from stormwall.atlas.cell_types import CellTyper, types_from_table
from stormwall.atlas.profiles import label_profiles
from stormwall.errors import about
from stormwall.io import stored
from stormwall.io.expression import log_normalized
from stormwall.io.labels import label_column
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
sample, section, cells = job.wildcards.sample, h5py.File(job.input.section), read_result(job.input.cells)
motifs, cell_ids = cells["motif"].astype(str), pd.Index(cells["cell_id"])
matrix, kind = stored.matrix_of(section), stored.expression_of(section)
values, genes = log_normalized(matrix, kind), pd.Index(stored.gene_names(section), dtype=object)

with about(f"sample {sample}"):
    if job.input.model:
        types = CellTyper.load(job.input.model).predict(values, genes, job.params.min_confidence)
    elif job.input.table:
        types = pd.DataFrame(
            {"cell_type": types_from_table(job.input.table, sample, cell_ids), "confidence": np.nan}
        )
    else:
        types = pd.DataFrame(
            {
                "cell_type": label_column(stored.annotations(section), job.params.column).array,
                "confidence": np.nan,
            }
        )
types.insert(0, "cell_id", cell_ids)
if (areas := stored.cell_areas(section)) is not None:
    types["cell_area"] = areas
write_result(types, job.output.cell_types)

pairs = pd.DataFrame({"sample": sample, "motif": motifs, "cell_type": types["cell_type"].astype(str)})
write_result(pairs.value_counts().reset_index(name="cells"), job.output.counts)
counts = matrix if kind == "counts" else None
write_result(label_profiles(values, counts, motifs, genes), job.output.by_motif)
write_result(label_profiles(values, None, types["cell_type"], genes), job.output.by_type)
ranks = pd.DataFrame()
if len(genes):
    from stormwall.stats.markers import rank_sums

    ranks = rank_sums(values, motifs, genes)
write_result(ranks, job.output.ranks)
