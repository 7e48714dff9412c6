import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("STORMWALL_TEST_DATA")):
        pytest.skip("STORMWALL_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def workflow():
    """Run Snakemake on one core, as a user would."""

    def run(workdir, config, *arguments, paper=False, check=True, root=ROOT):
        Path(workdir).mkdir(parents=True, exist_ok=True)
        own = Path(workdir) / "config.yaml"
        own.write_text(yaml.safe_dump(config))
        presets = [root / "config/paper.yaml"] if paper else []
        command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "-d", workdir]
        command += ["--configfile", *presets, own, "-c", "1", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout[-3000:] + result.stderr[-6000:]
        return result

    return run
