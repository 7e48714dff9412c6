import os
import re
import shlex
import subprocess
import sys
import zipfile

import pytest
import yaml

from stormwall.defaults import WORKFLOW_ROOT, full_config
from stormwall.errors import InputError
from stormwall.io.tables import read_result
from stormwall.project import start_project
from stormwall.settings import read_yaml
from stormwall.simulate.cohort import write_xenium
from stormwall.simulate.tissue import simulate_section

PAGES = [
    page
    for pattern in ("README.md", "docs/*.md", "config/*.md")
    for page in sorted(WORKFLOW_ROOT.glob(pattern))
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_init_lists_what_it_finds_and_overwrites_nothing(tmp_path):
    section = simulate_section(100)
    for folder in ("run 1/outs", "run 2/outs", "more/Müller (2)", "broken"):
        write_xenium(section, tmp_path / "data" / folder)
    (tmp_path / "data/broken/cells.parquet").unlink()
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    section.write_h5ad(tmp_path / "data/001.h5ad")
    assert "broken has cell_feature_matrix.h5 but no positions" in start_project(tmp_path / "data", tmp_path)
    assert read_result(tmp_path / "samples.tsv")["sample"].tolist() == ["001", "Müller _2_", "run 1", "run 2"]
    assert full_config(read_yaml(tmp_path / "config.yaml"))["samples"] == "samples.tsv"
    with pytest.raises(InputError, match="exists already"):
        start_project(tmp_path / "data", tmp_path)


def test_the_readmes_commands_run_from_the_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=WORKFLOW_ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    write_xenium(simulate_section(600), tmp_path / "study/xenium_runs/first")
    commands = re.findall(r"^stormwall (.*?)(?: +#.*)?$", "".join(blocks(PAGES[0], "sh")), re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        arguments = shlex.split(command)
        if arguments[0] == "run" and "check" not in arguments:
            arguments.append("--dry-run")
        result = subprocess.run(
            [sys.executable, "-c", "from stormwall.cli import main; main()", *arguments],
            cwd=tmp_path / "study",
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
    assert str(tmp_path / "site/stormwall/workflow") in (tmp_path / "study/config.yaml").read_text()
    assert read_result(tmp_path / "study/results/check/sections.tsv")["cells"].tolist() == [600]


def test_the_notebook_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks(WORKFLOW_ROOT / "docs/api.md", "python")[0], names)
    assert names["new"].obs["motif"].nunique() == 8
    assert names["wall"].summary["detour_excess"] > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_configs_are_valid_and_its_links_lead_somewhere(page):
    for block in blocks(page, "yaml"):
        if not block.startswith("#"):
            full_config(yaml.safe_load(block))
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_numbers_that_arrive_as_text_are_numbers_and_labels_stay_text():
    typed = "{training: {learning_rate: 5e-4, patience: 'null'}, motifs: {k: '8', labels: '001'}}"
    config = full_config(yaml.safe_load(typed))
    assert (config["training"]["learning_rate"], config["training"]["patience"]) == (0.0005, None)
    assert (config["motifs"]["k"], config["motifs"]["labels"]) == (8, "001")
    with pytest.raises(InputError, match=r"training\.max_steps"):
        full_config({"training": {"max_steps": "many"}})
