from stormwall.job import start_job

import logging

import anndata

from stormwall.atlas.cell_types import CellTyper
from stormwall.atlas.marker_sets import read_marker_file
from stormwall.atlas.reasons import reason_table
from stormwall.atlas.typing_model import fit_cell_types, sample_cells
from stormwall.errors import NotAvailable
from stormwall.io.tables import write_result

job = start_job(globals())
settings, markers = job.params, read_marker_file(job.input.markers)
per_section = -(-settings.sampled_cells // len(job.input.sections))
try:
    cells = sample_cells(map(anndata.read_h5ad, job.input.sections), per_section, settings.seed)
    model, evidence = fit_cell_types(cells, markers, settings.min_score, settings.resolution, settings.seed)
except NotAvailable as reason:
    logging.warning("No cell types: %s", reason)
    model, evidence = CellTyper.empty(), reason_table(reason, ["cluster", "cell_type"])
model.save(job.output.model)
write_result(evidence, job.output.clusters)
