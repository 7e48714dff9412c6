"""The demo: every kind of input, simulated, with a config that reaches every panel."""

from pathlib import Path

import yaml

from stormwall.defaults import merged
from stormwall.errors import InputError
from stormwall.io.files import atomic

_HEADING = "# The stormwall demo. All of its data are simulated.\n"
_SETTINGS = {
    "training": {"max_steps": 200},
    "compare": {"in_all": True},
    "cell_types": {"sampled_cells": 8000},
    "barrier": {"geometry": {"relocations": 99}, "sweeps": {"neighbors": [6, 10], "penalty": [1, 3]}},
}


def write_demo(folder: Path, seed: int = 0) -> None:
    """Simulate the inputs, unless the folder holds them already."""
    config_file, data = folder / "config.yaml", folder / "simulated"
    if config_file.exists():
        if config_file.read_text(encoding="utf-8").startswith(_HEADING):
            return
        raise InputError(f"{folder} holds another project. Choose a folder for the demo with --folder.")

    from stormwall.io.tables import read_result, write_result
    from stormwall.simulate.atlas import add_atlas
    from stormwall.simulate.cohort import write_cohort
    from stormwall.simulate.histology import add_histology
    from stormwall.simulate.subspots import add_subspots
    from stormwall.simulate.visium import add_visium

    cohort = write_cohort(data, patients=6, seed=seed, labelled=False)
    spots = add_visium(data, seed, sections=3)
    # Cottrazm's Fig. 4 shows two cancer types.
    groups = read_result(spots["spot_samples"]).assign(group=["first", "first", "second"])
    write_result(groups, spots["spot_samples"])
    extensions = [spots, *(add(data, seed) for add in (add_atlas, add_histology, add_subspots))]
    with atomic(config_file) as partial:
        partial.write_text(
            _HEADING + yaml.safe_dump(merged(cohort, *extensions, _SETTINGS)), encoding="utf-8"
        )
