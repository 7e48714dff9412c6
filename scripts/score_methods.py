from stormwall.job import start_job

import numpy as np
from anndata import read_h5ad

from stormwall.atlas.marker_sets import read_marker_file
from stormwall.compare.fits import SCALES, SectionFit, load_fit
from stormwall.compare.scoring import Section, score_cohort
from stormwall.compare.summary import OURS, job_costs, method_table, paired_tests
from stormwall.errors import InputError
from stormwall.graph.spatial import Graph
from stormwall.io.tables import read_result, write_result
from stormwall.motifs.saved import MotifModel

job = start_job(globals())
settings, patients, genes = job.params.settings, job.params.patients, MotifModel.load(job.input.model).genes
others = dict(zip(job.params.methods, job.input.fits, strict=True))


def section(number: int) -> Section:
    cells = read_result(job.input.cells[number])
    # Labels such as M3 and D1 end in their number.
    labels = {scale: cells[scale].map(lambda name: int(name[1:])).to_numpy(int) for scale in SCALES}
    fits = {OURS: SectionFit(np.load(job.input.embeddings[number]), labels)}
    fits |= {method: load_fit(path, number) for method, path in others.items()}
    edges, stored = Graph.load(job.input.graphs[number]).edges(), read_h5ad(job.input.sections[number])
    return Section.of(stored, genes, patients[number], edges, settings["truth"], fits)


marker_sets = {name: entry.markers for name, entry in read_marker_file(job.input.markers).cell_types.items()}
sections = map(section, sorted(range(len(patients)), key=patients.__getitem__))
scores, pooled = score_cohort(sections, marker_sets, settings, job.params.seed)
for scale, column in settings["truth"].items():
    if column and f"{scale}_ari" not in set(pooled["metric"]):
        raise InputError(f"`compare.truth.{scale}`: no section has labels in a column `{column}`")
write_result(scores, job.output.scores)
write_result(paired_tests(scores, settings["resamples"], job.params.seed), job.output.tests)
methods = method_table(scores, pooled, [OURS, *others])
write_result(methods.merge(job_costs(job.params.benchmarks), how="left"), job.output.methods)
