"""Content hashes of library code, so that an edit reruns the rules that use it and no others."""

import hashlib
import re
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*from (stormwall[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def module_file(module: str) -> Path:
    return _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")


def code_hash(*files: Path) -> str:
    """Hash the files and every library module that they import, directly or not."""
    reached, waiting = set(files), list(files)
    while waiting:
        new = _scan(waiting.pop())[1] - reached
        reached |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(_scan(file)[0] for file in reached))).hexdigest()[:16]


@cache
def _scan(file: Path) -> tuple[bytes, set[Path]]:
    source = file.read_text(encoding="utf-8")
    imported = set()
    for module, names in _IMPORT.findall(source):
        if module_file(module).is_file():
            imported.add(module_file(module))
        else:
            members = (module_file(f"{module}.{name}") for name in re.findall(r"\w+", names))
            imported.update(member for member in members if member.is_file())
    return hashlib.sha256(source.encode()).digest(), imported
