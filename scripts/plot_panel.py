from stormwall.job import start_job

from importlib import import_module

from stormwall.figures.panel import draw_or_explain, save_figure
from stormwall.io.tables import write_result

job = start_job(globals())
draw = getattr(import_module(job.params.drawn_by), job.params.function)
figure, table = draw_or_explain(lambda: draw(**dict(job.input.items()), **job.params.arguments))
save_figure(figure, job.output.png, job.output.pdf, simulated=job.params.simulated)
write_result(table, job.output.table)
