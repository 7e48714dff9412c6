from stormwall.job import start_job

from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.atlas.stability import compare_labels
from stormwall.devices import choose_device
from stormwall.io.tables import read_result, write_result
from stormwall.motifs.clustering import cluster_pool
from stormwall.motifs.embedding import embed
from stormwall.motifs.inputs import ModelInput, StoredInputs
from stormwall.motifs.labelling import label_cells
from stormwall.motifs.pooling import pool_sections
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.motifs.training import train

job = start_job(globals())
refit, model = job.params.refit, ModelSettings(**job.params.model)
left_out = np.array(job.params.patients) == refit["patient"]
kept = StoredInputs([path for path, out in zip(job.input.sections, left_out, strict=True) if not out])
weights, _ = train(
    kept,
    model,
    TrainingSettings(**job.params.training),
    refit["seed"],
    choose_device(job.params.device),
    job.threads,
    checkpoint=Path(job.output.table).with_suffix(".checkpoint.safetensors"),
    code_version=job.params.code,
)


def embedding(section: ModelInput) -> np.ndarray:
    return embed(section, weights, job.threads)


pool = pool_sections(map(embedding, kept), kept, job.params.motifs["sample_cells"], refit["seed"])
clusters = cluster_pool(pool, job.params.motifs, job.params.domains, refit["seed"]).clusters

# A refit without a patient is judged on that patient alone, whom it has never seen.
pairs = []
for row in np.flatnonzero(left_out if left_out.any() else ~left_out):
    section = ModelInput.open(job.input.sections[row])
    again = label_cells(embedding(section), section.neighbours(), clusters)["motif"].astype(str)
    first = read_result(job.input.cells[row])["motif"].astype(str)
    pairs.append(pd.DataFrame({"motif": first, "again": again}).value_counts())
shared = pd.concat(pairs).groupby(["motif", "again"]).sum().unstack(fill_value=0)
write_result(compare_labels(shared).assign(refit=job.wildcards.refit, **refit), job.output.table)
