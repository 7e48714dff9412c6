from stormwall.job import start_job

import logging
from pathlib import Path

import pandas as pd

from stormwall.atlas.marker_sets import read_marker_file
from stormwall.atlas.profiles import add_sections
from stormwall.atlas.reasons import reason_table, stack
from stormwall.atlas.roles import assign_roles, check_binding, match_marker_sets
from stormwall.errors import NotAvailable
from stormwall.figures.palette import natural_order
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
settings, markers = job.params.roles, read_marker_file(job.input.markers)
motifs = read_result(job.input.motifs).query("tissue == 'tumor'")
labels = {
    "motif": natural_order(motifs["motif"]),
    "cell_type": natural_order(name for path in job.input.counts for name in read_result(path)["cell_type"]),
}
tables, evidence = [], []
for kind, profiles in {"motif": job.input.by_motif, "cell_type": job.input.by_type}.items():
    try:
        fits, scores = match_marker_sets(
            add_sections(map(read_result, profiles)), markers, settings["min_score"]
        )
        why_not = "none fits its markers"
    except NotAvailable as reason:
        fits, scores, why_not = pd.Series(), reason_table(reason), str(reason)
    if kind == "cell_type" and job.params.learned_types:
        fits = pd.Series(labels[kind], labels[kind])  # these types are named after the marker sets
    tables.append(assign_roles(kind, labels[kind], fits.to_dict(), markers, settings[f"{kind}s"], why_not))
    evidence.append(scores.assign(kind=kind))
if len(motifs):
    memory = Path(job.output.roles).with_name("roles.binding.json")
    check_binding(settings["motifs"], motifs["model_id"].iloc[0], settings["model"], memory)

table = stack(tables)
for warning in table["reason"].dropna():
    logging.warning(warning)
write_result(table[table["label"].notna()].drop(columns="reason"), job.output.roles)
write_result(table.loc[table["label"].isna(), ["kind", "role", "reason"]], job.output.unfilled)
write_result(stack(evidence, first=["kind"]), job.output.evidence)
