from stormwall.job import start_job

import logging

from stormwall.deconvolution.reference import read_reference, reference_markers, summarize
from stormwall.errors import about
from stormwall.io.tables import write_result

job = start_job(globals())
log = logging.getLogger(__name__)
with about(f"Reference of {job.wildcards.sample}"):
    cells = read_reference(job.input.reference, job.params.column)
signatures = summarize(cells, job.params.roles)
log.info("Cell types:\n%s", signatures.cell_types.to_string())
for role, names in job.params.roles.items():
    if unknown := set(map(str, names)) - set(signatures.cell_types.index):
        log.warning("deconvolution.roles.%s names types that this reference lacks: %s", role, sorted(unknown))
signatures.save(job.output.signatures)
write_result(signatures.cell_types.rename_axis("cell_type").reset_index(), job.output.cell_types)
write_result(reference_markers(cells, signatures), job.output.markers)
