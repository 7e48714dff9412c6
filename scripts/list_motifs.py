from stormwall.job import start_job

import pandas as pd

from stormwall.io.tables import read_result, write_result
from stormwall.motifs.saved import MotifModel
from stormwall.motifs.summary import count_labels, domain_table, motif_table

job = start_job(globals())
counts = pd.concat(
    count_labels(pd.read_parquet(path, columns=["motif", "domain", "unfamiliar"])).assign(
        sample=sample, tissue=tissue
    )
    for path, (sample, tissue) in zip(job.input.cells, job.params.tissues.items(), strict=True)
)
models = zip(job.params.modelled, job.input.models, strict=True)
write_result(
    motif_table(counts, {tissue: MotifModel.load(path).model_id for tissue, path in models}),
    job.output.motifs,
)
write_result(domain_table(counts), job.output.domains)
sections = counts.groupby(["sample", "tissue"], as_index=False, sort=False)[["cells", "unfamiliar"]].sum()
if job.input.panels:
    sections = sections.merge(pd.concat(map(read_result, job.input.panels)), on="sample")
write_result(sections, job.output.sections)
