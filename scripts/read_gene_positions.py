from stormwall.job import start_job

from stormwall.io.genes import read_gene_positions
from stormwall.io.tables import write_result

job = start_job(globals())
write_result(read_gene_positions(job.input.positions), job.output.positions)
