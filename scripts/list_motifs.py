import pandas as pd

from stormwall.figures.palette import colors_for
from stormwall.io.tables import write_result
from stormwall.job import start_job

job = start_job(globals())
sizes = pd.concat(
    pd.read_parquet(path, columns=["motif"]).value_counts().reset_index(name="cells").assign(tissue=tissue)
    for path, tissue in zip(job.input.cells, job.params.tissues, strict=True)
)
table = sizes.astype({"motif": str}).groupby(["tissue", "motif"], as_index=False)["cells"].sum()
table["color"] = table["motif"].map(colors_for(table["motif"]))
table["model_id"] = "labels"
write_result(table, job.output.motifs)
