from stormwall.job import start_job

import logging

import h5py

from stormwall.io.stored import gene_names
from stormwall.io.tables import write_result
from stormwall.motifs.genes import shared_genes

job = start_job(globals())
panels = {}
for sample, path in zip(job.params.samples, job.input.sections, strict=True):
    with h5py.File(path) as section:
        panels[sample] = gene_names(section)
genes = shared_genes(panels)
logging.getLogger(__name__).info(
    "%d genes are in every section; %d are left out", genes["used"].sum(), (~genes["used"]).sum()
)
write_result(genes, job.output.genes)
