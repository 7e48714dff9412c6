from stormwall.job import start_job

import pandas as pd
from anndata import read_h5ad

from stormwall.deconvolution.comparators import read_other_fractions
from stormwall.deconvolution.metrics import spot_metrics, summary_metrics, type_metrics
from stormwall.deconvolution.mixtures import read_truths
from stormwall.deconvolution.reference import summarize
from stormwall.io.tables import write_result

job = start_job(globals())
truths, signatures = read_truths(job.input.spots), summarize(read_h5ad(job.input.reference))
truth = truths[job.params.truth]
fits = {
    name: read_other_fractions(path, truth)
    for name, path in zip(job.params.methods, job.input.fits, strict=True)
}
for path, measure, key in (
    (job.output.types, type_metrics, "cell_type"),
    (job.output.spots, spot_metrics, "barcode"),
):
    table = pd.concat({name: measure(fit, truth) for name, fit in fits.items()}, names=["method", key])
    write_result(table.reset_index(), path)
rows = [
    {"method": name} | summary_metrics(fit, truths["rna"], truths["cells"], signatures)
    for name, fit in fits.items()
]
write_result(pd.DataFrame(rows), job.output.summary)
