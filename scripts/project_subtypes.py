from stormwall.job import start_job

import pandas as pd
from anndata import read_h5ad

from stormwall.io.tables import read_result, write_result
from stormwall.subspots.regions import add_locations, compare_regions, project_signatures, subtype_signatures

job = start_job(globals())
signatures = subtype_signatures(read_result(job.input.markers, text=["subtype"]), job.params.genes)
scores = pd.concat(
    project_signatures(add_locations(read_h5ad(spots), locations), signatures).assign(sample=sample)
    for sample, spots, locations in zip(
        job.params.patients, job.input.spots, job.input.locations, strict=True
    )
)
means = (
    scores.groupby(["signature", "sample", "location"])["score"].agg(spots="size", score="mean").reset_index()
)
write_result(signatures, job.output.signatures)
write_result(scores, job.output.signature_scores)
write_result(means, job.output.signature_regions)
write_result(
    compare_regions(means, ["signature"], "score", job.params.patients, job.params.paired),
    job.output.signature_tests,
)
