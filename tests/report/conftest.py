import numpy as np
import pandas as pd
import PIL.Image
import pytest

from stormwall.defaults import full_config
from stormwall.io.tables import write_result
from stormwall.report.run import Run


@pytest.fixture
def make_run(tmp_path):
    """A run whose results are the given tables, as columns or rows."""

    def make(tables, config=None, **fields):
        for name, table in tables.items():
            if isinstance(table, PIL.Image.Image):
                (tmp_path / "results" / name).parent.mkdir(parents=True, exist_ok=True)
                table.save(tmp_path / "results" / name)
            else:
                write_result(pd.DataFrame(table), tmp_path / "results" / name)
        files = frozenset(f"results/{name}" for name in tables)
        return Run(files, full_config(config or {}), folder=tmp_path, **fields)

    return make


@pytest.fixture
def halves(make_run):
    """A run of one stained section, 4 x 2 mm, whose left half is a red motif and whose right a blue one."""

    def make(cells=2000, sample="S1", labels=("M0", "M1"), gene="KRT8", config=None):
        xy = np.random.default_rng(0).uniform([0, 0], [4000, 2000], (cells, 2))
        motif = np.where(xy[:, 0] < 2000, *labels)
        motifs = {"tissue": "tumor", "motif": labels}
        qc = {"cells": cells, "cells_read": cells, "median_counts": 99, "median_edge_um": 12}
        tables = {
            "qc.tsv": [{"sample": sample, "expression": "counts", **qc}],
            f"cells/{sample}.parquet": {"x": xy[:, 0], "y": xy[:, 1], "motif": motif, "domain": "D0"},
            f"cell_types/{sample}.parquet": {"cell_type": np.where(xy[:, 1] < 500, gene, "CAF")},
            f"atlas/stain/{sample}.png": PIL.Image.new("RGB", (40, 20), "#00FF00"),
            "motifs/motifs.tsv": motifs
            | {"cells": cells // 2, "color": ["#FF0000", "#0000FF"], "model_id": "a"},
            "motifs/domains.tsv": [{"tissue": "tumor", "domain": "D0", "cells": cells}],
            "atlas/composition.tsv": motifs | {"cell_type": [gene, "CAF"], "fraction": 1.0},
            "atlas/fractions.tsv": motifs | {"sample": sample, "fraction": 0.5},
            "atlas/markers.tsv": motifs | {"gene": gene, "q": 0.0, "log2_fold_change": [2, -2]},
            "atlas/roles.tsv": [{"kind": "motif", "role": "tumor", "label": labels[0], "source": "override"}],
            "figures/storm_2a.png": PIL.Image.new("RGB", (600, 400), "grey"),
            "figures/storm_2a.tsv": {"x": [1]},
            "figures/storm_3a.png": PIL.Image.new("RGB", (600, 400), "white"),
            "figures/storm_3a.tsv": {"not_available": [f"nothing is like {gene}"]},
        }
        panels = {
            name: {"target": "atlas", "caption": f"Caption of {name}."} for name in ("storm_2a", "storm_3a")
        }
        sections = {sample: {"patient": gene, "tissue": "tumor", "group": None}}
        return make_run(tables, config, sections=sections, panels=panels)

    return make
