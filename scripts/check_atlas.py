from stormwall.job import start_job

import pandas as pd

from stormwall.atlas.cell_types import read_type_table
from stormwall.atlas.marker_sets import read_marker_file
from stormwall.io.tables import write_result
from stormwall.stats.gene_sets import read_gmt

job = start_job(globals())
rows = [("marker sets", job.input.markers, len(read_marker_file(job.input.markers).cell_types))]
rows += [("gene sets", path, len(read_gmt(path))) for path in job.input.gene_sets]
rows += [("cell types", path, len(read_type_table(path))) for path in job.input.tables]
write_result(pd.DataFrame(rows, columns=["content", "file", "entries"]), job.output.table)
