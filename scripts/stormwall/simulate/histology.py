"""H&E for the simulated sections, and whole slides with survival for a second, larger cohort."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stormwall.histology.alignment import XENIUM_PIXEL_UM
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result, write_result
from stormwall.simulate.outcomes import simulate_patients, write_outcomes
from stormwall.simulate.stains import paint, write_ome_tiff, write_slide
from stormwall.simulate.tissue import CELL_SPACING_UM, NICHES

SLIDE_UM = 560.0
MARGIN_UM = 40.0
NICHE_OF_CLASS = {"barrier": "shell", "immune": "hub", "vascular": "vessel", "tumor": "nest_stem"}
# Two of timm's smallest networks, from random weights, so that nothing is downloaded.
SMALL_MODELS: dict[str, Any] = {
    "backbones": ["test_resnet", "test_vit"],
    "weights": {"test_resnet": "random", "test_vit": "random"},
    "window_px": 48,
    "input_size": 48,
    "training": {
        "warmup_epochs": 0,
        "epochs": 3,
        "patches_per_epoch": 2000,
        "batch_size": 32,
        "learning_rate": 0.002,
    },
    "inference": {"slides_per_job": 100},
}


def add_histology(folder: PathLike, seed: int = 0, slides: int = 60, patients: int = 600) -> dict[str, Any]:
    """Extend a cohort that `write_cohort` wrote, and return the config to merge."""
    folder = Path(folder).resolve()
    add_section_images(folder, seed)
    cohort = simulate_patients(patients, seed)
    rows = []
    for number, (patient, wall) in enumerate(cohort[["patient", "wall"]].head(slides).to_numpy()):
        xy, cell_types, _ = lay_out_slide(wall, seed + number)
        scale = 0.25 if number == 1 else 0.5
        pixels = paint(xy / scale, cell_types, (round(SLIDE_UM / scale),) * 2, scale, seed + number)
        write_slide(folder / "slides" / f"{patient}.svs", pixels, scale)
        rows.append((f"slides/{patient}.svs", patient))
    write_result(pd.DataFrame(rows, columns=["path", "patient"]), folder / "slides.tsv")
    survival = write_outcomes(folder / "outcomes", cohort, seed)
    return {"slides": str(folder / "slides.tsv"), "histology": SMALL_MODELS, "survival": survival}


def add_section_images(folder: Path, seed: int) -> None:
    """Give each tumour section a turned image, every other one mirrored, and Xenium's matrix for it."""
    sheet = read_result(folder / "samples.tsv")
    tumors = sheet.loc[sheet["tissue"] == "tumor", "sample"]
    for number, sample in enumerate(tumors):
        cells = read_result(folder / "truth" / f"{sample}.parquet")
        xy, cell_types = cells[["x", "y"]].to_numpy(), cells["cell_type"].to_numpy()
        pixels, matrix = scan_section(xy, cell_types, 90 * number + 7, bool(number % 2), seed + 1000 + number)
        write_ome_tiff(folder / "he" / f"{sample}.ome.tif", pixels, 0.5)
        np.savetxt(folder / "he" / f"{sample}.csv", matrix, delimiter=",", fmt="%.12g")
    for path in filter(Path.exists, (folder / "samples.tsv", folder / "labelled.tsv")):
        sheet = read_result(path)
        stem = ("he/" + sheet["sample"]).where(sheet["sample"].isin(tumors))
        write_result(sheet.assign(he_image=stem + ".ome.tif", he_alignment=stem + ".csv"), path)


def scan_section(
    xy: np.ndarray, cell_types: np.ndarray, degrees: float, mirror: bool, seed: int, scale: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """The image at `scale` µm per pixel, and the matrix from its pixels to Xenium's morphology pixels."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    forward = np.eye(3)
    forward[:2, :2] = np.array([[cos, -sin], [sin, cos]]) @ np.diag([-1 if mirror else 1, 1]) / scale
    turned = xy @ forward[:2, :2].T
    forward[:2, 2] = MARGIN_UM / scale - turned.min(axis=0)
    width, height = (np.ptp(turned, axis=0) + 2 * MARGIN_UM / scale).astype(int).tolist()
    pixels = paint(turned + forward[:2, 2], cell_types, (width, height), scale, seed)
    return pixels, np.diag([1 / XENIUM_PIXEL_UM, 1 / XENIUM_PIXEL_UM, 1]) @ np.linalg.inv(forward)


def lay_out_slide(wall: float, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions in µm, cell types and classes of a round biopsy with one tumour nest.

    The higher `wall` (a z-score), the thicker and more complete the nest's shell, and the farther out the
    immune cells lie.
    """
    rng = np.random.default_rng(seed)
    steps = np.indices((round(SLIDE_UM / CELL_SPACING_UM),) * 2).reshape(2, -1).T
    xy = CELL_SPACING_UM * (steps + rng.uniform(0.2, 0.8, steps.shape))
    offset = (xy - SLIDE_UM / 2) @ [1, 1j] * np.exp(1j * rng.uniform(0, 2 * np.pi))
    radius, angle = np.abs(offset), np.angle(offset)
    strength = 1 / (1 + np.exp(-1.5 * wall))
    depth = radius - rng.uniform(85, 115) * (1 + 0.12 * np.sin(3 * angle))
    classes = np.where(np.sin(5 * angle) > rng.uniform(0, 0.6), "vascular", "immune").astype(object)
    classes[(depth < 45 + 70 * strength) & (np.abs(angle) < np.pi * (0.35 + 0.7 * strength))] = "barrier"
    classes[depth < 0] = "tumor"
    cell_types = np.empty(len(xy), object)
    for name, niche in NICHE_OF_CLASS.items():
        mixture = NICHES[niche][1]
        states = rng.choice(list(mixture), (classes == name).sum(), p=list(mixture.values()))
        cell_types[classes == name] = [state.partition(":")[0] for state in states]
    inside = radius < SLIDE_UM / 2 - 15
    return xy[inside], cell_types[inside], classes[inside]
