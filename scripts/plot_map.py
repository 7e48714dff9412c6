from stormwall.job import start_job

from stormwall.figures.motifs import section_map
from stormwall.figures.panel import save_figure
from stormwall.io.tables import read_result

job = start_job(globals())
motifs = read_result(job.input.motifs)
colors = motifs[motifs["tissue"] == job.params.tissue].set_index("motif")["color"].to_dict()
figure = section_map(read_result(job.input.cells), colors, job.wildcards.sample)
save_figure(figure, job.output.png, simulated=job.params.simulated)
