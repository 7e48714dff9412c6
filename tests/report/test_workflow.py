import re
import shutil

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.figures.panel import save_figure
from stormwall.figures.style import new_figure
from stormwall.graph.spatial import spatial_graph
from stormwall.io.tables import read_result, write_result

NAME = "Müller 001"
OWN_RULES = ["write_report", "assemble_figure", "export_cells"]


def add_section(results):
    """The files that the exports need beside the report's."""
    xy = read_result(results / f"cells/{NAME}.parquet")[["x", "y"]].to_numpy()
    obs = pd.DataFrame(index=[f"{row:04d}" for row in range(len(xy))])
    uns = {"platform": "h5ad", "microns_per_unit": 1.0}
    (results / "sections").mkdir()
    section = anndata.AnnData(sparse.csr_matrix(xy.round()), obs=obs, obsm={"spatial": xy}, uns=uns)
    section.write_h5ad(results / f"sections/{NAME}.h5ad")
    spatial_graph(xy).save(results / f"graphs/{NAME}.npz")
    (results / "embeddings").mkdir()
    np.save(results / f"embeddings/{NAME}.npy", -xy)
    types = results / f"cell_types/{NAME}.parquet"
    write_result(read_result(types).assign(confidence=1.0), types)
    barrier = {
        "layer": np.where(xy[:, 0] < 2000, "core", "barrier"),
        "effector": False,
        "hops": 2,
        "detour": 1,
    }
    write_result(pd.DataFrame(barrier), results / f"barrier/cells/{NAME}.parquet")
    return section


def stand_in_for(paths, folder):
    """Blank panels and empty tables for the other stages' results, which their own tests cover."""
    save_figure(new_figure(30, 20)[0], folder / "blank.png", folder / "blank.pdf")
    for path in (folder / path for path in paths if not (folder / path).exists()):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".png", ".pdf"):
            shutil.copy(folder / f"blank{path.suffix}", path)
        else:
            path.touch()


def test_exports_figures_and_report_of_one_section(workflow, halves, tmp_path):
    halves(300, sample=NAME)
    folder = tmp_path / "my study"
    shutil.copytree(tmp_path / "results", folder / "results")
    section = add_section(folder / "results")
    section.write_h5ad(folder / "section.h5ad")
    (folder / "samples.tsv").write_text(f"sample\tpath\n{NAME}\tsection.h5ad\n", encoding="utf-8")
    config = {"samples": "samples.tsv"}
    targets = ["results/report.html", f"results/exports/cells/{NAME}", "results/figures/storm_figure_3.pdf"]

    plan = workflow(folder, config, *targets, "-n", "--forceall").stdout
    inputs = re.findall(rf"rule (?:{'|'.join(OWN_RULES)}):\n +input: (.*)", plan)
    assert len(inputs) == len(OWN_RULES)
    stand_in_for(", ".join(inputs).split(", "), folder)
    workflow(folder, config, *targets, "--allowed-rules", *OWN_RULES)

    exported = anndata.read_h5ad(folder / targets[1] / "cells.h5ad")
    left = section.obsm["spatial"][:, 0] < 2000
    assert (exported.X != section.X).nnz == 0
    assert (exported.obsm["X_stormwall"] == -section.obsm["spatial"]).all()
    assert list(exported.obs["motif"] == "M0") == list(left)
    groups = pd.read_csv(folder / targets[1] / "xenium_explorer_barrier.csv", dtype=str)
    assert list(groups.loc[groups["group"] == "core", "cell_id"]) == list(section.obs_names[left])
    assert (folder / "results/figures/storm_figure_3.txt").read_text().startswith("(A) Gene sets")
    page = (folder / targets[0]).read_text(encoding="utf-8")
    assert "<h1>my study</h1>" in page and "300 cells" in page and NAME in page
