"""Check every CUDA path against the CPU, and time it beside stock torch-geometric and timm on the same card.

    python benchmarks/gpu.py SECTION

`--device cpu --tiny` only shows that this script runs.
"""

import argparse
import dataclasses
import tempfile
import time
from functools import partial
from pathlib import Path

import histology_training
import numpy as np
import reference_recipe as recipe
import slide_inference
import torch
from motif_speed import model_input

from stormwall.defaults import full_config
from stormwall.devices import choose_device
from stormwall.histology.classifier import Classifier
from stormwall.histology.inference import map_slide
from stormwall.histology.preprocess import View
from stormwall.histology.training import Training
from stormwall.io.images import open_image
from stormwall.motifs.embedding import embed
from stormwall.motifs.engines import build_model
from stormwall.motifs.patches import with_halo
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.motifs.training import train
from stormwall.simulate.stains import write_slide

CPU = torch.device("cpu")


def timed(run):
    start = time.perf_counter()
    result = run()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def motifs(path, device, tiny):
    config = full_config({"training": {"max_steps": 3} if tiny else {}})
    settings, training = ModelSettings(**config["model"]), TrainingSettings(**config["training"])
    section = model_input(path)
    for place in (CPU, device):
        seconds, (weights, history) = timed(
            partial(train, [section], settings, training, recipe.SEED, place, 2)
        )
        print(
            f"VGAE on {place}: {seconds:.1f} s, held-out loss {min(row['held_out'] for row in history):.3f}"
        )

    stock_section, rng = recipe.ReferenceSection(path), np.random.default_rng(0)
    model = recipe.ReferenceModel(len(section.baseline)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)

    def stock_training():
        for _ in range(3 if tiny else 5000):
            recipe.training_step(
                model, optimizer, [part.to(device) for part in stock_section.random_patch(rng)]
            )

    stock_seconds = timed(stock_training)[0]
    print(f"the recipe on {device}: {stock_seconds:.1f} s, {stock_seconds / seconds:.1f}x ours")
    encoder = build_model(len(section.baseline), settings, device, "geometric")
    encoder.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    patch, inner = with_halo(section, 0, min(20_000, section.n_cells))
    with torch.no_grad():
        found = encoder.posterior(patch)[0][inner].cpu().numpy()
    seconds, expected = timed(lambda: embed(section, weights)[: len(found)])
    print(f"embedding: {seconds:.1f} s on the CPU, where the workflow runs it")
    np.testing.assert_allclose(found, expected, atol=1e-2)


def histology(folder, device, tiny):
    name, view = ("test_vit", View(input_size=32)) if tiny else ("vit_base_patch16_224", View())
    weights = None if tiny else folder / "weights.safetensors"
    if weights:
        histology_training.fetch_weights(name, weights)
    patches = histology_training.simulated_patches(folder, view.window_px, patients=1 if tiny else 10)
    splits = np.where(np.arange(len(patches.table)) % 10, "train", "validation")
    for precision in ("fp32", "auto"):
        torch.manual_seed(0)
        classifier = Classifier(name, view, device, precision, weights)
        short = dataclasses.replace(
            histology_training.RECIPE, epochs=1, patches_per_epoch=64 if tiny else 8000
        )
        seconds, epochs = timed(Training(classifier, patches, splits, short, 0).run)
        score = epochs["validation_balanced_accuracy"].max()
        print(f"{name} training in {classifier.dtype}: {seconds:.1f} s, balanced accuracy {score:.3f}")

    pixels, slide = slide_inference.simulated_pixels(0.499), folder / "slide.svs"
    write_slide(slide, np.tile(pixels, (1, 1, 1) if tiny else (8, 8, 1)), 0.499)
    tissue = slide_inference.tissue_of(slide, view)
    with open_image(slide) as image:
        seconds, ours = timed(lambda: map_slide(image, classifier, threads=4).classes[tissue])
    batches = slide_inference.loop(slide, np.argwhere(tissue), view)
    stock = slide_inference.stock_network(classifier)
    with torch.inference_mode():
        stock_seconds, theirs = timed(lambda: [stock(batch.to(device)).argmax(1) for batch in batches])
    windows = np.zeros((256, view.window_px, view.window_px, 3), np.uint8)
    model_seconds = timed(lambda: classifier.predict([windows] * 4))[0] * len(ours) / (4 * len(windows))
    print(
        f"slide {seconds:.1f} s, {stock_seconds / seconds:.1f}x the loop; model alone {model_seconds:.1f} s"
    )
    print(f"labels equal to the loop's: {np.mean(ours == torch.cat(theirs).cpu().numpy()):.2%}")

    classifier.save(folder / "model.safetensors")
    sample = list(patches.batches(np.arange(256), 32))
    on_cpu = Classifier.load(folder / "model.safetensors", CPU, "fp32").predict(sample)[0]
    print(f"labels equal to the CPU's: {np.mean(on_cpu == classifier.predict(sample)[0]):.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true")
    arguments = parser.parse_args()
    motifs(arguments.section, choose_device(arguments.device), arguments.tiny)
    with tempfile.TemporaryDirectory() as scratch:
        histology(Path(scratch), choose_device(arguments.device), arguments.tiny)
