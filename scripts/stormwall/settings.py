"""Validation of the config and of sheet rows against their schemas."""

import difflib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from stormwall.errors import InputError

Schema = dict[str, Any]


def read_yaml(path: Path) -> dict[str, Any]:
    # The C parser takes a tenth of the time, and every Slurm job parses the schemas again.
    return yaml.load(path.read_text(encoding="utf-8"), Loader=yaml.CSafeLoader) or {}


def config_schema(stage_files: Iterable[Path]) -> Schema:
    """Join the stages' schemas, each of which describes its own top-level keys."""
    schema: Schema = {"type": "object", "additionalProperties": False, "properties": {}, "$defs": {}}
    for stage in map(read_yaml, stage_files):
        schema["properties"] |= stage["properties"]
        schema["$defs"] |= stage.get("$defs", {})
    return schema


def parse_refused_text(values: dict[str, Any], schema: Schema) -> None:
    """YAML reads `5e-4` as text, as `--config` does every nested value. Allowed text stays text."""
    for error in list(Draft202012Validator(schema).iter_errors(values)):
        if isinstance(error.instance, str):
            *parents, key = error.absolute_path
            with suppress(json.JSONDecodeError):
                reduce(getitem, parents, values)[key] = json.loads(error.instance.lower())


def validate(values: Mapping[str, Any], schema: Schema) -> None:
    if problems := [_describe(error) for error in Draft202012Validator(schema).iter_errors(values)]:
        raise InputError("; ".join(problems))


def _describe(error: ValidationError) -> str:
    path = [str(part) for part in error.absolute_path]
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        known = list(schema.get("properties", {}))
        unknown = [str(key) for key in error.instance if key not in known]  # type: ignore[attr-defined]
        return "; ".join(f"unknown key `{'.'.join([*path, key])}`{_suggest(key, known)}" for key in unknown)
    if error.validator == "pattern" and "description" in schema:
        return f"`{'.'.join(path)}`: {error.instance!r} is not allowed. {schema['description']}"
    return f"`{'.'.join(path)}`: {error.message}" if path else error.message


def _suggest(key: str, known: list[str]) -> str:
    close = difflib.get_close_matches(key, known, n=1)
    return f" (did you mean `{close[0]}`?)" if close else ""
