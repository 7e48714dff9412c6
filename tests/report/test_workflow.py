import re
import shutil

import anndata
import pandas as pd

from stormwall.figures.panel import save_figure
from stormwall.figures.style import new_figure
from stormwall.simulate.tissue import simulate_section

NAME = "Müller 001"


def stand_in_for(panel_rules, folder):
    """The other stages' tests draw the panels; one blank for them all saves a job for each."""
    save_figure(new_figure(30, 20)[0], folder / "blank.png", folder / "blank.pdf")
    (folder / "blank.tsv").write_text("x\n1\n")
    for rule in panel_rules:
        for suffix in ("png", "pdf", "tsv"):
            shutil.copy(folder / f"blank.{suffix}", folder / f"{rule.removeprefix('plot_')}.{suffix}")


def test_exports_figures_and_report_of_one_section(workflow, tmp_path):
    folder = tmp_path / "my study"
    folder.mkdir()
    section = simulate_section(cells=1500, seed=0)
    section.write_h5ad(folder / "section.h5ad")
    (folder / "samples.tsv").write_text(f"sample\tpath\n{NAME}\tsection.h5ad\n", encoding="utf-8")
    config = {
        "samples": "samples.tsv",
        "motifs": {"labels": "motif"},
        "cell_types": {"column": "cell_type"},
    }
    targets = ["report", "exports", "results/figures/storm_figure_3.pdf"]
    planned = re.findall(r"^(\w+) +\d+$", workflow(folder, config, *targets, "-n").stdout, re.MULTILINE)
    panels = {rule for rule in planned if rule.startswith(("plot_storm", "plot_barrier"))}
    stand_in_for(panels, folder / "results/figures")
    workflow(folder, config, *targets, "--allowed-rules", *set(planned) - panels - {"total"})

    exported = anndata.read_h5ad(folder / f"results/exports/cells/{NAME}/cells.h5ad")
    original = section[exported.obs_names]
    assert (exported.X != original.X).nnz == 0
    assert list(exported.obs["motif"]) == list(original.obs["motif"])
    groups = pd.read_csv(folder / f"results/exports/cells/{NAME}/xenium_explorer_barrier.csv", dtype=str)
    assert set(original.obs.loc[groups.loc[groups["group"] == "interface", "cell_id"], "motif"]) == {
        "barrier"
    }
    assert (folder / "results/figures/storm_figure_3.txt").read_text().startswith("(A) Gene sets")
    page = (folder / "results/report.html").read_text(encoding="utf-8")
    assert "<h1>my study</h1>" in page and f"{exported.n_obs:,} cells" in page and NAME in page
    assert "199 random places" in page
