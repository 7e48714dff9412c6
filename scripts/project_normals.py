from stormwall.job import start_job

import numpy as np
import pandas as pd

from stormwall.atlas.reasons import or_reason
from stormwall.atlas.role_table import Roles
from stormwall.atlas.top_markers import top_markers
from stormwall.cohort import projection
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
fractions, roles = read_result(job.input.fractions), Roles.read(*job.input.roles)
tumor, normal = (projection.patient_fractions(fractions, tissue) for tissue in ("tumor", "normal"))
markers = read_result(job.input.markers).dropna(subset="motif")
if markers["tissue"].nunique() == 2:
    top = {tissue: top_markers(table, job.params.top_markers) for tissue, table in markers.groupby("tissue")}
    similarity, method = projection.jaccard_matrix(top["tumor"], top["normal"]), "jaccard"
else:
    # Without expression, labels can only be matched by name; one that no normal section has is at zero.
    normal = normal.reindex(columns=tumor.columns, fill_value=0.0)
    similarity, method = (
        pd.DataFrame(np.eye(tumor.shape[1]), tumor.columns, tumor.columns.rename("normal_motif")),
        "same name",
    )
changes = projection.motif_changes(tumor, normal, similarity)
long = (
    similarity.reset_index()
    .melt("motif", var_name="normal_motif", value_name="similarity")
    .assign(method=method)
)
write_result(long.iloc[: len(long) if len(normal) else 0], job.output.similarity)
write_result(changes, job.output.changes)

counts = pd.concat(map(read_result, job.input.counts))
fibroblasts = roles.labels_if_any("fibroblast", "cell_type")
share = projection.type_share(counts, fibroblasts, fractions)


def patient_table() -> pd.DataFrame:
    change = projection.barrier_change(changes, roles.labels("barrier"))
    geometry = read_result(job.input.patients).set_index("patient")[["group", *projection.BARRIER_METRICS]]
    return geometry.assign(fibroblast_fraction=share).join(change).reset_index()


write_result(or_reason(patient_table, ["patient", *projection.SHARES]), job.output.patients)
correlations = or_reason(
    lambda: projection.change_correlations(patient_table()), ["x", "y", "covariate", "rho", "p"]
)
write_result(correlations, job.output.correlations)
