from stormwall.job import start_job

from stormwall.io.tables import read_result, write_result
from stormwall.survival.bulk import read_bulk
from stormwall.survival.screen import ADVANCED, age_groups, require_overlap, screen
from stormwall.survival.signatures import score_signatures

job = start_job(globals())
params = job.params
signatures = {name: genes for name, genes in params.signatures.items() if genes}
for path in job.input.derived:
    derived = read_result(path)
    signatures |= {name: rows["gene"].to_list() for name, rows in derived.groupby("signature", sort=False)}

expression = read_bulk(job.input.expression, next(iter(job.input.gene_map), None), params.expression_scale)
clinical = read_result(job.input.clinical).set_index("patient")
require_overlap(expression.index, clinical.index, "expression table")
scores, genes = score_signatures(expression, signatures, params.score, params.min_gene_fraction)
groups = ["all", *age_groups(params.age_cutoff), ADVANCED]
result = screen(scores, clinical, params.endpoint, groups, params.covariates, params.min_events)

for name, table in vars(result).items():
    write_result(table.rename(columns={"feature": "signature"}), job.output[name])
write_result(scores.reset_index(), job.output.scores)
write_result(genes, job.output.genes)
