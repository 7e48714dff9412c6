from stormwall.job import start_job

from collections.abc import Callable, Iterator
from functools import cache, partial

import pandas as pd

from stormwall.atlas import describe
from stormwall.atlas.marker_sets import read_marker_file
from stormwall.atlas.profiles import add_sections
from stormwall.atlas.reasons import or_reason, stack
from stormwall.atlas.top_markers import top_markers
from stormwall.io.tables import read_result, write_result
from stormwall.stats.gene_sets import read_gmt
from stormwall.stats.markers import marker_table

job = start_job(globals())
sheet, programs = pd.DataFrame(job.params.sheet), read_marker_file(job.input.markers)
gene_sets = read_gmt(job.input.gene_sets) if job.input.gene_sets else None
files = sheet.assign(by_motif=list(job.input.by_motif), ranks=list(job.input.ranks))

counts = pd.concat(map(read_result, job.input.counts))
fractions = describe.motif_fractions(counts, sheet)
write_result(fractions, job.output.fractions)
write_result(describe.composition(counts, sheet), job.output.composition)
write_result(describe.recurrence(fractions, job.params.max_share), job.output.recurrence)


def profiles(tissue: str) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((row.sample, read_result(row.by_motif)) for row in files[files["tissue"] == tissue].itertuples())


@cache
def markers(tissue: str) -> pd.DataFrame:
    parts = add_sections(map(read_result, files.loc[files["tissue"] == tissue, "ranks"]), "group")
    return marker_table(parts).rename(columns={"group": "motif"})


def terms(tissue: str) -> pd.DataFrame:
    top = top_markers(markers(tissue), job.params.top_markers)
    return describe.enriched_terms(top, markers(tissue)["gene"].unique(), gene_sets, "motif")


def scores(named: dict[str, list[str]], tissue: str) -> pd.DataFrame:
    total = add_sections(profile for _, profile in profiles(tissue))
    return sheet[["sample", "patient"]].merge(describe.program_scores(profiles(tissue), total, named))


analyses: dict[str, Callable[[str], pd.DataFrame]] = {
    job.output.markers: markers,
    job.output.go: terms,
    job.output.modules: partial(scores, programs.modules),
    job.output.immune: partial(scores, programs.immune_programs),
}
for path, analysis in analyses.items():
    tables = [
        or_reason(partial(analysis, tissue)).assign(tissue=tissue) for tissue in sheet["tissue"].unique()
    ]
    write_result(stack(tables, first=["tissue", "motif"]), path)
