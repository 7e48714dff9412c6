from stormwall.job import start_job

import pandas as pd

from stormwall.io.tables import write_result
from stormwall.subspots.regions import SUBTYPE, compare_regions, region_shares
from stormwall.subspots.subtypes import Settings, find_subtypes

job = start_job(globals())
settings = Settings(**job.params.settings, seed=job.params.seed)
sections: dict[str, dict[str, str]] = {}
for (sample, group), path in zip(job.params.groups.items(), job.input.sections, strict=True):
    sections.setdefault(group, {})[sample] = path
found = {group: find_subtypes(paths, settings) for group, paths in sections.items()}
subspots, markers = (
    pd.concat({group: tables[part] for group, tables in found.items()}, names=["group"]).reset_index("group")
    for part in (0, 1)
)
shares = region_shares(subspots.reset_index(drop=True))
write_result(subspots, job.output.subspots)
write_result(markers, job.output.markers)
write_result(shares, job.output.enrichment)
write_result(
    compare_regions(shares, SUBTYPE, "share", job.params.patients, job.params.paired),
    job.output.enrichment_tests,
)
