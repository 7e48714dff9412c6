from stormwall.job import start_job

import h5py
import pandas as pd
from anndata.io import read_elem

from stormwall.errors import about
from stormwall.io.labels import label_column
from stormwall.io.tables import write_result

job = start_job(globals())
with h5py.File(job.input.section) as section, about(f"sample {job.wildcards.sample}"):
    motif = label_column(read_elem(section["obs"]), job.params.column)
    x, y = section["obsm/spatial"][:].T
cells = pd.DataFrame({"cell_id": motif.index, "x": x, "y": y, "motif": motif.array})
write_result(cells.assign(domain=None, unfamiliar=False), job.output.cells)
