import pytest

from stormwall.defaults import full_config
from stormwall.io.spots import read_spots
from stormwall.simulate.spot_profiles import profiles
from stormwall.simulate.visium import simulate_visium


@pytest.fixture(scope="session")
def defaults():
    return full_config({})["boundary"]


@pytest.fixture(scope="session")
def positions():
    table = profiles().positions.reset_index(names="gene").assign(gene_id="")
    return table.assign(chromosome=table["chromosome"].str.removeprefix("chr"))


@pytest.fixture(scope="session")
def as_spots(tmp_path_factory, positions):
    """Pass a section through a file and the reader, as the workflow does."""

    def read(section, **options):
        path = tmp_path_factory.mktemp("spots") / "section.h5ad"
        section.write_h5ad(path)
        return read_spots(path, options.pop("positions", positions), **options)

    return read


@pytest.fixture(scope="session")
def tumor_section(as_spots):
    return as_spots(simulate_visium(26, 24, seed=11))


@pytest.fixture(scope="session")
def normal_section(as_spots):
    return as_spots(simulate_visium(24, 22, tumor=False, seed=12))
