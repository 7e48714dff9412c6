from stormwall.job import start_job

from stormwall.io.files import atomic
from stormwall.report.page import render_report
from stormwall.report.run import Run

job = start_job(globals())
run = Run(
    files=frozenset(job.input.results),
    config=job.params.settings,
    sections=job.params.sections,
    spot_sections=job.params.spot_sections,
    panels=job.params.panels,
    snakemake_version=job.params.snakemake_version,
)
with atomic(job.output.page) as partial:
    partial.write_text(render_report(run), encoding="utf-8")
