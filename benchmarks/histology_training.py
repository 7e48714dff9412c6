"""Learning from simulated H&E. Run as `python benchmarks/histology_training.py PART...`.

backbones  two training steps for each of the six, from their ImageNet weights
vit        balanced accuracy of a ViT on held-out patients, with true and with shuffled labels
balance    the ways to balance classes, where one class is rare
stains     accuracy on another lab's stains, with and without stain augmentation
"""

import dataclasses
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from stormwall.histology.alignment import XENIUM_PIXEL_UM
from stormwall.histology.backbones import fetch_weights
from stormwall.histology.classes import CLASS_OF_ROLE, VASCULAR
from stormwall.histology.classifier import Classifier
from stormwall.histology.dataset import PatchSet, assign_splits
from stormwall.histology.metrics import balanced_accuracy, confusion
from stormwall.histology.patches import cut_patches
from stormwall.histology.preprocess import View
from stormwall.histology.training import Recipe, Training
from stormwall.io.images import open_image
from stormwall.simulate.histology import scan_section
from stormwall.simulate.stains import GLASS, write_ome_tiff
from stormwall.simulate.tissue import simulate_section

CPU = torch.device("cpu")
SIX = ["resnet18", "resnet34", "resnet50", "densenet121", "efficientnet_b0", "vit_base_patch16_224"]
RECIPE = Recipe(1, 3, 4, 512, 32, 1e-3, 1e-4, 0.05, "sampling", 0.1, 0.4)
FROM_SCRATCH = dataclasses.replace(
    RECIPE, warmup_epochs=0, epochs=2, patches_per_epoch=1600, learning_rate=2e-3
)


def simulated_patches(folder: Path, window_px: int, patients: int = 10, each: int = 300) -> PatchSet:
    arrays, tables = [], []
    for patient in range(patients):
        section = simulate_section(2000, patient, depth=1)
        xy, obs = section.obsm["spatial"], section.obs
        pixels, matrix = scan_section(
            xy, obs["cell_type"].to_numpy(), 37 * patient, patient % 2 == 1, patient
        )
        write_ome_tiff(folder / "he.ome.tif", pixels, 0.5)
        classes = obs["motif"].astype(str).map(CLASS_OF_ROLE).reset_index(drop=True)
        classes = classes.dropna().astype(int).sample(each, random_state=0)
        centers = np.c_[xy[classes.index] / XENIUM_PIXEL_UM, np.ones(each)] @ np.linalg.inv(matrix).T
        arrays.append(np.empty((each, window_px, window_px, 3), np.uint8))
        with open_image(folder / "he.ome.tif") as image:
            cut_patches(image, centers[:, :2], 80, arrays[-1])
        tables.append(pd.DataFrame({"patient": patient, "class": classes}))
    return PatchSet(arrays, pd.concat(tables))


def pretrained(name: str, view: View, folder: Path) -> Classifier:
    torch.manual_seed(0)
    fetch_weights(name, folder / "weights.safetensors")
    return Classifier(name, view, CPU, weights=folder / "weights.safetensors")


def score(classifier: Classifier, patches: PatchSet, rows: np.ndarray, change=lambda batch: batch) -> float:
    predicted = classifier.predict(map(change, patches.batches(rows, 64)))[0]
    return balanced_accuracy(confusion(patches.table["class"].to_numpy()[rows], predicted))


def backbones(folder: Path) -> None:
    patches = simulated_patches(folder, 80, patients=1)
    splits = np.array(["train"] * 299 + ["validation"])
    recipe = dataclasses.replace(RECIPE, epochs=1, patches_per_epoch=2, batch_size=2)
    for name in SIX:
        classifier = pretrained(name, View(), folder)
        before = [weights.detach().clone() for weights in classifier.network.parameters()]
        training, moved = Training(classifier, patches, splits, recipe, 0), []
        for _ in range(2):
            training.train_epoch()
            moved.append(
                sum(not a.equal(b) for a, b in zip(before, classifier.network.parameters(), strict=True))
            )
        losses = [round(epoch["loss"], 2) for epoch in training.history]
        print(f"{name}: losses {losses}; tensors moved by each phase {moved} of {len(before)}")


def vit(folder: Path) -> None:
    patches = simulated_patches(folder, 80)
    splits = assign_splits(patches.table, "patient", 0.15, 0.3, 0)
    shuffled = patches.table.assign(**{"class": np.random.default_rng(0).permutation(patches.table["class"])})
    for label, taught in (("true", patches), ("shuffled", PatchSet(patches.arrays, shuffled))):
        classifier = pretrained("vit_tiny_patch16_224", View(input_size=80), folder)
        Training(classifier, taught, splits, RECIPE, 0).run()
        test = np.flatnonzero(splits == "test")
        print(
            f"{label} labels: balanced accuracy {score(classifier, taught, test):.3f} on 3 held-out patients"
        )
        if label == "true":
            classifier.save(Path(tempfile.gettempdir()) / "stormwall_vit_tiny.safetensors")


def small_model(patches: PatchSet, splits: np.ndarray, seed: int, **changes) -> Classifier:
    torch.manual_seed(seed)
    classifier = Classifier("test_resnet", View(window_px=32, input_size=32), CPU)
    Training(classifier, patches, splits, dataclasses.replace(FROM_SCRATCH, **changes), seed).run()
    return classifier


def balance(folder: Path) -> None:
    patches = simulated_patches(folder, 32)
    splits = assign_splits(patches.table, "patient", 0.15, 0.3, 0)
    vessels = np.flatnonzero((splits == "train") & (patches.table["class"] == VASCULAR))
    splits[vessels[np.arange(len(vessels)) % 4 > 0]] = "unused"
    test = np.flatnonzero(splits == "test")
    for way in ("none", "sampling", "weights", "both"):
        scores = [score(small_model(patches, splits, seed, balance=way), patches, test) for seed in range(3)]
        print(f"{way}: balanced accuracy {np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})")


def stains(folder: Path) -> None:
    patches = simulated_patches(folder, 32)
    splits = assign_splits(patches.table, "patient", 0.15, 0.3, 0)
    test = np.flatnonzero(splits == "test")
    # A factor on each channel's optical density, which is not how the augmentation models a stain.
    labs = {"same": (1, 1, 1), "faded": (0.6, 0.65, 0.7), "dark": (1.4, 1.4, 1.4), "blue": (1.35, 1, 0.8)}
    for jitter in (0.0, 0.4):
        models = [small_model(patches, splits, seed, stain_jitter=jitter) for seed in range(3)]
        for lab, factors in labs.items():

            def restain(batch: np.ndarray, factors=factors) -> np.ndarray:
                return (GLASS * (batch / GLASS) ** factors).clip(0, 255).astype(np.uint8)

            mean = np.mean([score(model, patches, test, restain) for model in models])
            print(f"stain_jitter {jitter}, {lab} stain: balanced accuracy {mean:.3f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (backbones, vit, balance, stains)}
    for name in sys.argv[1:] or parts:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
        print(f"[{name}: {time.process_time() - start:.0f} CPU-s]", flush=True)
