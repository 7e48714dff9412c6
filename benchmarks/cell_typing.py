"""Cell types from the default markers, against Keren et al.'s (2018) labels of breast tumours imaged by MIBI.

The arguments are .h5ad files of protein intensities with their labels in `obs.cell_type`.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import anndata
import pandas as pd

from stormwall.atlas.marker_sets import read_marker_file
from stormwall.atlas.typing_model import fit_cell_types, sample_cells
from stormwall.defaults import WORKFLOW_ROOT, full_config
from stormwall.io.expression import log_normalized

THEIR_NAMES = {"Tumor": ["Tumor"], "CD8 T": ["CD8_T"], "CD4 T": ["CD4_T", "Treg"], "CAF": ["Mesenchyme"]}

settings = full_config({})["cell_types"]
sections = [anndata.read_h5ad(path) for path in sys.argv[1:]]
for section in sections:
    section.uns["expression"] = "intensities"
cells = sample_cells(sections, settings["sampled_cells"] // len(sections), seed=0)
markers = read_marker_file(WORKFLOW_ROOT / "config/markers/colorectal.yaml")
model, _ = fit_cell_types(cells, markers, settings["min_score"], settings["resolution"])
ours = pd.concat(
    model.predict(log_normalized(s.X, "intensities"), s.var_names, settings["min_confidence"])
    for s in sections
)["cell_type"].to_numpy(str)
theirs = pd.concat(section.obs["cell_type"].astype(str) for section in sections)
print(f"{len(ours)} cells, {(ours == 'unassigned').mean():.0%} unassigned")
for name, labels in THEIR_NAMES.items():
    found, true = ours == name, theirs.isin(labels).to_numpy()
    precision = (found & true).sum() / max(found.sum(), 1)
    print(f"{name}: {found.sum()} cells, precision {precision:.2f}, recall {found[true].mean():.2f}")
