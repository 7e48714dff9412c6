from stormwall.job import start_job

import json
from pathlib import Path

import pandas as pd

from stormwall.atlas.reasons import read_labelled
from stormwall.interpret.evidence import motif_evidence

job = start_job(globals())
programs = pd.concat(map(read_labelled, job.input.programs))
tables = read_labelled(job.input.markers), programs, read_labelled(job.input.terms)
evidence: dict[str, dict] = {}
for tissue in job.params.tissues:
    # The cohort's contacts are those of the first tissue only.
    contacts = pd.DataFrame() if evidence else read_labelled(job.input.contacts)
    own = [table[table["tissue"] == tissue] for table in tables]
    evidence[tissue] = motif_evidence(own[0], own[1], own[2], contacts, job.params.markers)
Path(job.output.evidence).write_text(json.dumps(evidence, indent=1, ensure_ascii=False), encoding="utf-8")
