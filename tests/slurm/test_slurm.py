import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from stormwall.defaults import WORKFLOW_ROOT
from stormwall.simulate.cohort import write_cohort

pytestmark = pytest.mark.slurm
CACHE = WORKFLOW_ROOT / ".cache"


@pytest.fixture(scope="module")
def launcher():
    """Snakemake alone. Its packages leak into jobs, and would hide one that a rule's environment lacks."""
    folder = CACHE / "launcher"
    if not (folder / "bin/snakemake").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = ["snakemake", "snakemake-executor-plugin-slurm"]
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
    return folder / "bin"


def test_motifs_on_slurm_equal_the_local_ones(slurm_commands, launcher, tmp_path):
    path = os.pathsep.join(
        map(str, [slurm_commands, launcher, os.environ["PATH"], Path(sys.executable).parent])
    )
    assert shutil.which("conda", path=path), "the per-rule environments need conda"
    config = write_cohort(tmp_path / "data", patients=2, cells=2000, labelled=False)
    sheet = Path(config["samples"])
    sheet.write_text(sheet.read_text().replace("\nP01_tumor\t", "\nMüller 1\t").rsplit("\n", 2)[0] + "\n")
    config["training"] = {"max_steps": 60}

    def run(name, *arguments):
        # From the root of a copy, where `--profile slurm` must work as typed.
        root = tmp_path / name
        ignored = shutil.ignore_patterns(".*", "demo", "results", "resources", "logs")
        shutil.copytree(WORKFLOW_ROOT, root, symlinks=True, ignore=ignored)
        (root / "config.yaml").write_text(yaml.safe_dump(config))
        environment = os.environ | {
            "PATH": path,
            "SNAKEMAKE_CONDA_PREFIX": str(CACHE / "envs"),
            "PYTHONPATH": "",
        }
        subprocess.run(
            ["snakemake", "motifs", *arguments], cwd=root, env=environment, check=True, timeout=1800
        )
        return {file.stem: pd.read_parquet(file) for file in (root / "results/cells").glob("*.parquet")}

    on_slurm, local = run("cluster", "--profile", "slurm"), run("local", "--sdm", "conda", "--cores", "2")
    assert on_slurm.keys() == local.keys() == {"Müller 1", "P01_normal", "P02_tumor"}
    for sample, cells in local.items():
        pd.testing.assert_frame_equal(on_slurm[sample], cells)

    listing = [
        slurm_commands / "squeue",
        "--noheader",
        "--states=all",
        "--Format=Partition,State,tres-per-job",
    ]
    jobs = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    assert {state for _, state, _ in jobs} == {"COMPLETED"}
    assert [(partition, gres[-5:]) for partition, _, gres in jobs if "gpu" in gres] == [("gpu", "gpu:1")] * 2
    assert len(jobs) < len(list((tmp_path / "cluster/logs").rglob("*.log"))), "short jobs share a submission"
