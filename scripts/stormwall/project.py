"""Starting a project: sheets and a short config for the sections found in a folder."""

import csv
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from stormwall.defaults import WORKFLOW_ROOT
from stormwall.errors import InputError
from stormwall.io.layouts import find_layout

_SHEETS = {
    "samples": ("samples.tsv", ["sample", "path", "patient", "tissue", "group", "he_image", "he_alignment"]),
    "spot_samples": ("spots.tsv", ["sample", "path", "patient", "reference", "he_image"]),
    "slides": ("slides.tsv", ["sample", "path", "patient"]),
}
_SLIDE_SUFFIXES = {".svs", ".ndpi", ".mrxs", ".scn"}
_NOT_DATA = {"results", "resources", "logs"}
_SUGGESTIONS = """
markers: colorectal # or pancreas, or the path of your own marker file
# references: { gene_sets: GO.gmt } # a GMT file or URL, for gene-set enrichment
# motifs: { k: 10 }
"""


def start_project(data: Path, project: Path) -> str:
    """Write the project's files, overwriting none, and return what to tell the user."""
    if not data.exists():
        raise InputError(f"{data} does not exist")
    skipped: list[str] = []
    found: dict[str, list[Path]] = {}
    for sheet, path in _scan(data.resolve(), skipped):
        found.setdefault(sheet, []).append(path)
    if not found:
        raise InputError("\n".join([f"no vendor folder, .h5ad file or slide was found in {data}", *skipped]))
    for name in ("config.yaml", *(_SHEETS[sheet][0] for sheet in found)):
        if (project / name).exists():
            raise InputError(
                f"{project / name} exists already. Move it away, or choose a folder with --into."
            )

    project.mkdir(parents=True, exist_ok=True)
    for sheet, paths in found.items():
        _write_sheet(project / _SHEETS[sheet][0], _SHEETS[sheet][1], paths)
    inputs = "".join(f"{sheet}: {_SHEETS[sheet][0]}\n" for sheet in found)
    heading = (
        f"# Only what differs from the defaults, which are all in\n# {WORKFLOW_ROOT / 'config/config.yaml'}\n"
    )
    (project / "config.yaml").write_text(heading + inputs + _SUGGESTIONS, encoding="utf-8")
    if not (project / "slurm").exists():
        shutil.copytree(WORKFLOW_ROOT / "profiles/slurm", project / "slurm")
    written = [f"Wrote {project / _SHEETS[sheet][0]}: {len(paths)} found" for sheet, paths in found.items()]
    next_steps = (
        f"Wrote {project / 'config.yaml'}, and {project / 'slurm/config.yaml'} for your cluster's settings.\n"
        "Fill in patient, tissue (tumor or normal) and group; choose `markers` in the config. Then:\n"
        "  stormwall run check\n  stormwall run                  # or: stormwall run --profile slurm"
    )
    return "\n".join([*written, *skipped, next_steps])


def _scan(path: Path, skipped: list[str]) -> Iterator[tuple[str, Path]]:
    if not os.access(path, os.R_OK):
        skipped.append(f"Skipped {path}: no permission to read it")
        return
    if path.is_file():
        if path.suffix.lower() in _SLIDE_SUFFIXES:
            yield "slides", path
        elif path.suffix == ".h5ad":
            if sheet := _sheet_for_h5ad(path):
                yield sheet, path
            else:
                skipped.append(f'Skipped {path}: it has no readable obsm["spatial"]')
        return
    try:
        layout = find_layout(path)
    except InputError as error:
        if "has no count matrix" not in str(error):
            skipped.append(f"Skipped: {error}")
            return
        for member in sorted(path.iterdir()):
            leads_back = member.is_symlink() and path.resolve().is_relative_to(member.resolve())
            if member.exists() and not (
                member.name.startswith(".") or member.name in _NOT_DATA or leads_back
            ):
                yield from _scan(member, skipped)
    else:
        is_spots = layout.platform == "visium" and layout.cells.suffix != ".parquet"
        yield ("spot_samples" if is_spots else "samples"), path


def _sheet_for_h5ad(path: Path) -> str | None:
    import h5py

    try:
        with h5py.File(path) as file:
            if "obsm/spatial" not in file:
                return None
            return "spot_samples" if "obs/array_row" in file else "samples"
    except OSError:
        return None


def _write_sheet(sheet: Path, columns: list[str], paths: list[Path]) -> None:
    taken: set[str] = set()
    with sheet.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n", extrasaction="ignore")
        table.writeheader()
        for path in paths:
            name = _free_name(path, paths, taken)
            inside = path.is_relative_to(sheet.parent.resolve())
            # "./" keeps a spreadsheet from reading a folder's name as a formula.
            place = f".{os.sep}{path.relative_to(sheet.parent.resolve())}" if inside else path
            table.writerow({"sample": name, "path": place, "tissue": "tumor"} | _he_files(path))


def _free_name(path: Path, paths: list[Path], taken: set[str]) -> str:
    stem = path.name if path.is_dir() else path.stem
    if stem == "outs" or sum(other.name == path.name for other in paths) > 1:
        stem = f"{path.parent.name}_{stem}".removesuffix("_outs")
    stem = name = re.sub(r"^\W|[^\w .+-]", "_", stem)[:140]
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name.casefold())
    return name


def _he_files(folder: Path) -> dict[str, Path]:
    """Under the names that 10x gives them."""
    images, alignments = (
        sorted(folder.glob("*he_image.ome.tif*")),
        sorted(folder.glob("*he_imagealignment.csv")),
    )
    return (
        {"he_image": images[0], "he_alignment": alignments[0]} if len(images) == len(alignments) == 1 else {}
    )
