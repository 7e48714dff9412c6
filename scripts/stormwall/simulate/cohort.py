"""A simulated cohort of paired sections, written as Xenium writes them."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.io.files import PathLike
from stormwall.io.tables import write_result
from stormwall.simulate.panel import MARKERS
from stormwall.simulate.tissue import simulate_section

# The planted difference: early-onset tumours have thicker, more complete and more active shells.
GROUPS = {
    "early": {"completeness": 0.85, "shell_um": 34.0, "matrix_activation": 4.0},
    "average": {"completeness": 0.55, "shell_um": 25.0, "matrix_activation": 1.0},
}
_PATIENT_SD, _BATCH_SD = 0.3, 0.2


def write_cohort(
    folder: PathLike,
    patients: int = 4,
    cells: int = 3000,
    seed: int = 0,
    normals: bool = True,
    genes: int = 200,
    depth: float = 80.0,
    labelled: bool = True,
) -> dict[str, Any]:
    """Write `samples.tsv`, `xenium/` and `truth/`, and return the config that runs on them.

    With `labelled`, `labelled.tsv` lists the same sections as .h5ad files that carry the planted labels.
    """
    folder = Path(folder).resolve()
    rng = np.random.default_rng(seed)
    genes = max(genes, len(MARKERS))
    batch_effects = rng.lognormal(0, _BATCH_SD, (2, genes))
    rows = []
    for number in range(patients):
        patient, group, batch = f"P{number + 1:02d}", list(GROUPS)[number % 2], number // 2 % 2
        traits: dict[str, Any] = dict(GROUPS[group], genes=genes, depth=depth * rng.uniform(0.7, 1.3))
        traits["completeness"] += rng.uniform(-0.12, 0.12)
        traits["gene_effects"] = batch_effects[batch] * rng.lognormal(0, _PATIENT_SD, genes)
        seeds = dict(zip(("tumor", "normal"), rng.integers(2**31, size=2), strict=True))
        for tissue in ("tumor", "normal") if normals else ("tumor",):
            sample = f"{patient}_{tissue}"
            section = simulate_section(cells, int(seeds[tissue]), tissue=tissue, **traits)
            write_xenium(section, folder / "xenium" / sample)
            x, y = section.obsm["spatial"].T
            truth = section.obs.assign(x=x, y=y).reset_index(names="cell_id")
            write_result(truth, folder / "truth" / f"{sample}.parquet")
            if labelled:
                section.write_h5ad(folder / "truth" / f"{sample}.h5ad")
            rows.append((sample, f"xenium/{sample}", patient, tissue, group))
    sheet = pd.DataFrame(rows, columns=["sample", "path", "patient", "tissue", "group"])
    write_result(sheet, folder / "samples.tsv")
    if labelled:
        write_result(sheet.assign(path="truth/" + sheet["sample"] + ".h5ad"), folder / "labelled.tsv")
    return {"samples": str(folder / "samples.tsv"), "simulated": True}


def write_xenium(section: AnnData, folder: Path) -> None:
    """The three files of a Xenium bundle that hold counts and centroids, with one control probe."""
    folder.mkdir(parents=True, exist_ok=True)
    names = np.array([*section.var_names, "NegControlProbe_00001"], dtype="S")
    types = np.array(["Gene Expression"] * section.n_vars + ["Negative Control Probe"], dtype="S")
    with h5py.File(folder / "cell_feature_matrix.h5", "w") as file:
        matrix = file.create_group("matrix")
        matrix["barcodes"] = section.obs_names.to_numpy(dtype="S")
        matrix["shape"] = np.array([len(names), section.n_obs], np.int32)
        matrix["indptr"] = section.X.indptr.astype(np.int64)
        for name, values, dtype in (("data", section.X.data, "i4"), ("indices", section.X.indices, "i8")):
            matrix.create_dataset(name, data=values, dtype=dtype, compression=1, shuffle=True)
        matrix["features/id"], matrix["features/name"], matrix["features/feature_type"] = names, names, types
        matrix["features/genome"] = np.full(len(names), b"simulated")
    x, y = section.obsm["spatial"].T
    cells = pd.DataFrame({"cell_id": section.obs_names, "x_centroid": x, "y_centroid": y, "cell_area": 80.0})
    cells.to_parquet(folder / "cells.parquet", index=False)
    run = {"run_name": "simulated", "num_cells": section.n_obs, "pixel_size": 0.2125}
    (folder / "experiment.xenium").write_text(json.dumps(run, indent=2))
