from stormwall.job import start_job

import pandas as pd
from anndata import read_h5ad

from stormwall.io.expression import log_normalized
from stormwall.io.tables import write_result
from stormwall.stats.gene_sets import over_representation, read_gmt
from stormwall.subspots.boundary_genes import boundary_genes, recurrent_genes
from stormwall.subspots.regions import add_locations, gene_values, spot_places

job = start_job(globals())
settings = job.params.settings
gene_sets = read_gmt(job.input.gene_sets) if job.input.gene_sets else {}
genes, terms, rings = {}, {}, {}
for sample, path, locations in zip(job.params.samples, job.input.spots, job.input.locations, strict=True):
    spots = add_locations(read_h5ad(path), locations)
    expression = log_normalized(spots.X, "counts")
    table = boundary_genes(expression, spots.var_names, spots.obs["location"].to_numpy(), settings["test"])
    raised = table["gene"][table["direction"] == "up"]
    genes[sample] = table
    terms[sample] = over_representation(raised, table["gene"], gene_sets, min_size=10).query("overlap > 0")
    rings[sample] = spot_places(spots).join(gene_values(expression, spots.var_names, job.params.shown_genes))
for tables, path in ((genes, job.output.genes), (terms, job.output.gene_sets), (rings, job.output.rings)):
    write_result(pd.concat(tables, names=["sample"]).reset_index("sample"), path)
signature = recurrent_genes(
    pd.concat(genes, names=["sample"]).reset_index("sample"), settings["top"], settings["recurrence"]
)
write_result(signature, job.output.signature)
