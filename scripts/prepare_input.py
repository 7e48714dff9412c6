from stormwall.job import start_job

import h5py
import pandas as pd

from stormwall.errors import about
from stormwall.graph.spatial import Graph
from stormwall.io.stored import expression_of, gene_names, matrix_of, positions
from stormwall.io.tables import read_result, write_result
from stormwall.motifs.genes import missing_genes
from stormwall.motifs.inputs import on_panel, prepare_input
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
with h5py.File(job.input.section) as section, about(f"sample {job.wildcards.sample}"):
    own_genes, kind, options = gene_names(section), expression_of(section), job.params.options
    if job.params.from_saved_model:
        model = MotifModel.load(job.input.genes)
        model.check_fits(kind, job.params.graph)
        genes, options = model.genes, {name: getattr(model.settings, name) for name in options}
    else:
        genes = read_result(job.input.genes).query("used")["gene"].tolist()
    missing = missing_genes(own_genes, genes, job.params.max_missing_genes)
    matrix = on_panel(matrix_of(section), own_genes, genes)
    prepare_input(matrix, kind, positions(section), Graph.load(job.input.graph), **options).save(
        job.output.input
    )
panel = {
    "sample": job.wildcards.sample,
    "expression": kind,
    "genes_used": len(genes) - len(missing),
    "genes_left_out": len(own_genes) - len(genes) + len(missing),
    "model_genes_missing": len(missing),
}
write_result(pd.DataFrame([panel]), job.output.panel)
