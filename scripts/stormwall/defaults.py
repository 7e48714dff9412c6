"""Where the workflow's files are, and the config that results from a user's own settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stormwall.errors import about
from stormwall.settings import config_schema, parse_refused_text, read_yaml, validate

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; in a checkout, the package lies inside the workflow.
WORKFLOW_ROOT = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent.parent
SNAKEFILE = WORKFLOW_ROOT / "Snakefile"


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, with later layers winning."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            if isinstance(below, Mapping) and isinstance(value, Mapping):
                result[key] = merged(below, value)
            # A heading whose settings are all commented out reads as null.
            elif not (isinstance(below, Mapping) and value is None):
                result[key] = value
    return result


def full_config(own: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults under `own`, validated."""
    config = merged(read_yaml(WORKFLOW_ROOT / "config/config.yaml"), own)
    schema = config_schema(sorted(WORKFLOW_ROOT.glob("config/schemas/*.schema.yaml")))
    parse_refused_text(config, schema)
    with about("config"):
        validate(config, schema)
    return config
