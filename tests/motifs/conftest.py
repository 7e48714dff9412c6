import pytest

from stormwall.defaults import full_config
from stormwall.graph.spatial import spatial_graph
from stormwall.io.qc import clean_section
from stormwall.motifs.inputs import prepare_input
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.simulate.tissue import simulate_section


@pytest.fixture(scope="session")
def cells():
    return clean_section(simulate_section(900, seed=3))[0]


@pytest.fixture(scope="session")
def model_input(cells):
    def prepare(**options):
        xy = cells.obsm["spatial"]
        return prepare_input(cells.X, "counts", xy, spatial_graph(xy), **options)

    return prepare


@pytest.fixture(scope="session")
def settings():
    def build(model=None, training=None):
        config = full_config({"model": model, "training": training})
        return ModelSettings(**config["model"]), TrainingSettings(**config["training"])

    return build
