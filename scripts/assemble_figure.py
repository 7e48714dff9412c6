from stormwall.job import start_job

from pathlib import Path

from stormwall.figures.assembly import assemble

job = start_job(globals())
files = zip(job.input.pdfs, job.input.pngs, strict=True)
assemble(dict(zip(job.params.letters, files, strict=True)), job.output.pdf, job.output.png)
legend = job.params.caption + (" Simulated data." if job.params.simulated else "")
Path(job.output.legend).write_text(legend + "\n", encoding="utf-8")
