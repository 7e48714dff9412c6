from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.enrichment import COLUMNS, interface_enrichment, neighborhood_enrichment
from stormwall.atlas.reasons import or_reason
from stormwall.atlas.role_table import Roles
from stormwall.errors import NotAvailable
from stormwall.graph.spatial import Graph
from stormwall.io.tables import read_result, write_result
from stormwall.stats.seeds import section_seed

job = start_job(globals())
cells, edges = read_result(job.input.cells), Graph.load(job.input.graph).edges()
xy, motifs = cells[["x", "y"]].to_numpy(), cells["motif"].astype(str)
permutations, seed = job.params.permutations, section_seed(job.params.seed, job.wildcards.sample)
write_result(neighborhood_enrichment(xy, edges, motifs, permutations, seed), job.output.pairs)


def interface() -> pd.DataFrame:
    if not job.input.roles:
        raise NotAvailable("not a tumour section")
    roles = Roles.read(*job.input.roles)
    tumor, barrier, effector = roles.labels("tumor"), roles.labels("barrier"), roles.labels_if_any("effector")
    return interface_enrichment(xy, edges, motifs, tumor, barrier, effector, permutations, seed)


write_result(or_reason(interface, ["tumor_motif", *COLUMNS]), job.output.interface)
