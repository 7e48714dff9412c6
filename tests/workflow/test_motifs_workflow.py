import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from stormwall.defaults import WORKFLOW_ROOT
from stormwall.graph.spatial import Graph, spatial_graph
from stormwall.io.tables import read_result
from stormwall.settings import read_yaml
from stormwall.simulate.cohort import write_xenium
from stormwall.simulate.tissue import simulate_section

CONFIG = {"samples": "my sheet.csv", "training": {"max_steps": 120, "check_every": 20, "patch_cells": 256}}
CLUSTERED = {"cluster_embeddings", "label_cells", "list_motifs", "plot_map", "plot_fit"}
TRAINED = CLUSTERED | {"train_model", "embed_section"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, workflow):
    """A finished run on two sections with different panels, from a private copy of the workflow."""
    folder = tmp_path_factory.mktemp("a project")
    ignored = shutil.ignore_patterns(".*", "demo", "results", "logs", "tests")
    shutil.copytree(WORKFLOW_ROOT, folder / "workflow", symlinks=True, ignore=ignored)
    write_xenium(simulate_section(1200, seed=1), folder / "raw data/one")
    simulate_section(1000, seed=2)[:, 10:].write_h5ad(folder / "raw data/two.h5ad")
    (folder / "my sheet.csv").write_text("Sample;Path\n001;raw data/one\nMüller 2;raw data/two.h5ad\n")
    workflow(folder, CONFIG, "check", "motifs", root=folder / "workflow")
    return folder


def planned(workflow, project, config=CONFIG):
    """The rules that a dry run would run, with their numbers of jobs."""
    output = workflow(project, config, "motifs", "--dry-run", root=project / "workflow").stdout
    counts = dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))
    return {rule: int(count) for rule, count in counts.items() if rule not in ("total", "motifs")}


def test_each_cell_gets_a_label_from_the_shared_genes(project):
    cells = read_result(project / "results/cells/Müller 2.parquet")
    original = simulate_section(1000, seed=2)[cells["cell_id"]]
    assert (cells[["x", "y"]].to_numpy() == original.obsm["spatial"]).all()
    assert pd.crosstab(cells["motif"], original.obs["motif"].to_numpy()).max(axis=1).sum() > 0.85 * len(cells)
    assert cells["domain"].notna().all()
    sections = read_result(project / "results/motifs/sections.tsv").set_index("sample")
    assert sections["genes_left_out"].to_dict() == {"001": 10, "Müller 2": 0}
    assert read_result(project / "results/qc.tsv")["cells_read"].tolist() == [1200, 1000]


def test_a_changed_setting_reruns_only_what_uses_it(project, workflow):
    assert planned(workflow, project) == {}
    assert planned(workflow, project, CONFIG | {"motifs": {"k": 7}}).keys() == CLUSTERED
    assert planned(workflow, project, CONFIG | {"model": {"kl_weight": 0.1}}).keys() == TRAINED


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("figures/maps", {"plot_map", "plot_fit"}),
        ("motifs/attention", TRAINED),
        ("motifs/domains", CLUSTERED),
    ],
)
def test_an_edited_module_reruns_only_what_imports_it(project, workflow, module, rules):
    file = project / f"workflow/scripts/stormwall/{module}.py"
    source = file.read_text()
    file.write_text(source + "# edited\n")
    try:
        assert planned(workflow, project).keys() == rules
    finally:
        file.write_text(source)


def test_a_changed_sample_is_the_only_one_read_again(project, workflow):
    file = project / "raw data/one/cells.parquet"
    content, times = file.read_bytes(), file.stat()
    pd.read_parquet(file).iloc[1:].to_parquet(file)
    try:
        jobs = planned(workflow, project)
    finally:
        file.write_bytes(content)
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (jobs["read_section"], jobs["build_graph"], jobs["train_model"], jobs["label_cells"]) == (
        1,
        1,
        1,
        2,
    )


def test_a_saved_model_gives_the_same_labels_without_training(project, workflow, tmp_path):
    (tmp_path / "new.csv").write_text(f"sample,path\nnew,{project / 'raw data/one'}\n")
    config = {
        "samples": "new.csv",
        "motifs": {"model": str(project / "results/motifs/tumor/model.safetensors")},
    }
    assert "train_model" not in workflow(tmp_path, config, "results/cells/new.parquet").stderr
    pd.testing.assert_frame_equal(
        read_result(tmp_path / "results/cells/new.parquet"),
        read_result(project / "results/cells/001.parquet"),
    )


def test_a_run_killed_in_training_resumes_to_the_same_model(project, workflow):
    folder, root = project / "results/motifs/tumor", project / "workflow"
    before, target = (folder / "encoder.safetensors").read_bytes(), "results/motifs/tumor/encoder.safetensors"
    workflow(project, CONFIG, "--dry-run", target, root=root)
    command = [sys.executable, "-m", "snakemake", target, "--force", "-c", "1", "-s", root / "Snakefile"]
    run = subprocess.Popen(command, cwd=project, start_new_session=True, stderr=subprocess.DEVNULL)
    while not (folder / "checkpoint.safetensors").exists():
        assert run.poll() is None
        time.sleep(0.02)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    workflow(project, CONFIG, target, "--unlock", root=root)
    workflow(project, CONFIG, target, root=root)
    assert "resuming from step" in (project / "logs/train_model/tumor.log").read_text()
    assert (folder / "encoder.safetensors").read_bytes() == before


def test_the_papers_settings_run(project, workflow, tmp_path):
    (tmp_path / "one.csv").write_text(f"sample,path,tissue\nonly,{project / 'raw data/one'},normal\n")
    config = {"samples": "one.csv", "training": {"max_steps": 5}}
    workflow(tmp_path, config, "results/cells/only.parquet", paper=True)
    assert set(read_result(tmp_path / "results/cells/only.parquet")["motif"]) == {f"N{n}" for n in range(10)}
    assert list(read_result(tmp_path / "results/motifs/normal/loss.tsv")) == ["step", "training"]


def test_graphs_of_the_workflow_read_no_data(workflow, tmp_path):
    (tmp_path / "unread.h5ad").write_text("not HDF5")
    (tmp_path / "s.csv").write_text("sample,path\nbad one,unread.h5ad\n")
    for flag in ("--dag", "--rulegraph"):
        assert "train_model" in workflow(tmp_path, {"samples": "s.csv"}, "all", flag).stdout
    failed = workflow(tmp_path, {"samples": "s.csv"}, "check", check=False)
    assert "Error: sample bad one: " in failed.stderr
    assert "Traceback" not in failed.stderr


def test_the_workflow_works_as_a_module(tmp_path):
    (tmp_path / "section.h5ad").touch()
    (tmp_path / "s.csv").write_text("sample,path\na,section.h5ad\n")
    (tmp_path / "config.yaml").write_text("key_of_the_parent: 1\n")
    (tmp_path / "Snakefile").write_text(
        f"module stormwall:\n    snakefile: {str(WORKFLOW_ROOT / 'Snakefile')!r}\n"
        '    config: {"samples": "s.csv"}\n\nuse rule * from stormwall as stormwall_*\n'
    )
    command = [sys.executable, "-m", "snakemake", "--dry-run", "stormwall_barrier"]
    assert "stormwall_train_model" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_sections_that_overlap_in_coordinates_have_graphs_of_their_own(project):
    for sample in ("001", "Müller 2"):
        alone = spatial_graph(read_result(project / f"results/cells/{sample}.parquet")[["x", "y"]].to_numpy())
        assert (Graph.load(project / f"results/graphs/{sample}.npz").edges() == alone.edges()).all()


def test_downloads_stay_on_the_login_node_and_gpu_rules_get_the_gpu_partition():
    local = re.search(
        r"^localrules:(.*?)\n\n", (WORKFLOW_ROOT / "rules/downloads.smk").read_text(), re.M | re.S
    )
    assert set(re.findall(r"\w+", local[1])) == {"download_file", "download_folder", "download_weights"}
    rules = "".join(file.read_text() for file in WORKFLOW_ROOT.glob("rules/*.smk"))
    on_gpu = set(re.findall(r"^rule (\w+):\n(?: .*\n)*? +gpu=", rules, re.M))
    assert {"train_model"} < on_gpu <= read_yaml(WORKFLOW_ROOT / "slurm/config.yaml")["set-resources"].keys()
