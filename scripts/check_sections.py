from stormwall.job import start_job

from stormwall.io.check import check_sections
from stormwall.io.tables import write_result

job = start_job(globals())
table = check_sections(
    job.params.samples, job.params.label_columns, job.params.min_cells, job.params.needs_genes
)
write_result(table, job.output.table)
