from stormwall.job import start_job

from stormwall.figures.motifs import fit_curves
from stormwall.figures.panel import save_figure
from stormwall.io.tables import read_result

job = start_job(globals())
figure = fit_curves(read_result(job.input.loss), read_result(job.input.stability))
save_figure(figure, job.output.png, simulated=job.params.simulated)
