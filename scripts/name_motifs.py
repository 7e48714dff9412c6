from stormwall.job import start_job

import json
import logging
from pathlib import Path

import pandas as pd

from stormwall.interpret.endpoint import Endpoint
from stormwall.interpret.naming import COLUMNS, name_motif
from stormwall.io.tables import read_result, write_result

job = start_job(globals())
settings, rows = job.params.settings, []
panel, endpoint = set(read_result(job.input.markers).get("gene", pd.Series()).dropna()), Endpoint(settings)
for tissue, motifs in json.loads(Path(job.input.evidence).read_bytes()).items():
    for motif, evidence in motifs.items():
        logging.getLogger(__name__).info("%s motif %s", tissue, motif)
        answer = name_motif(endpoint.complete, evidence, panel, settings["context"], settings["attempts"])
        rows.append({"tissue": tissue, "motif": motif, **answer})
names = pd.DataFrame(rows, columns=["tissue", "motif", *COLUMNS])
write_result(names.assign(written_by=f"language model {settings['model']}"), job.output.names)
