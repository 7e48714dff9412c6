"""Slide to class map, against a loop of read_region, PIL transform and fp32 timm on the same windows.

    python benchmarks/slide_inference.py [--slide FILE] [--model FILE] [reading mapping resolution memory]

Times are CPU seconds on one thread. Without `--slide`, one is simulated. Label agreement needs a trained
`--model`; `histology_training.py vit` leaves one in the temporary folder.
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import openslide
import PIL.Image
import tifffile
import timm
import torch
from torchvision import transforms

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from stormwall.histology.classifier import Classifier
from stormwall.histology.inference import BATCH_SIZES, map_slide, process_slide
from stormwall.histology.preprocess import IMAGENET_MEAN, IMAGENET_STD, Preprocess, View, center_mask
from stormwall.histology.tissue import survey
from stormwall.histology.windows import in_batches, read_windows, window_blocks
from stormwall.io.images import open_image, require_scale
from stormwall.simulate.histology import SLIDE_UM, lay_out_slide
from stormwall.simulate.stains import paint, write_slide

CPU = torch.device("cpu")
BATCH = BATCH_SIZES["cpu"]


def timed(run: Callable, repeats: int = 1):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = run()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def simulated_pixels(scale: float, wall: float = 0) -> np.ndarray:
    xy, cell_types, _ = lay_out_slide(wall, 0)
    return paint(xy / scale, cell_types, (round(SLIDE_UM / scale),) * 2, scale, 0)


def loop(path: Path, positions: np.ndarray, view: View) -> Iterator[torch.Tensor]:
    steps = [transforms.Resize(view.input_size), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)])
    slide, mask = openslide.OpenSlide(path), center_mask(view)
    step = view.window_um / float(slide.properties["openslide.mpp-x"])
    for start in range(0, len(positions), BATCH):
        corners = np.rint(positions[start : start + BATCH, ::-1] * step).astype(int).tolist()
        regions = (slide.read_region(corner, 0, (round(step),) * 2).convert("RGB") for corner in corners)
        yield torch.stack([transform(region) * mask for region in regions])


def tissue_of(path: Path, view: View) -> np.ndarray:
    with open_image(path) as image:
        return survey(image, view.window_um / require_scale(image), 0.5).tissue


def reading(path: Path) -> None:
    view = View()
    tissue, preprocess = tissue_of(path, view), Preprocess(view, CPU)

    def ours() -> int:
        with open_image(path) as image:
            blocks = read_windows(image, window_blocks(tissue), 40 / require_scale(image), view.window_px)
            return sum(len(preprocess(torch.from_numpy(batch))) for batch in in_batches(blocks, BATCH))

    fast, windows = timed(ours, 5)
    slow, _ = timed(lambda: sum(map(len, loop(path, np.argwhere(tissue), view))), 5)
    print(f"reading {path.name}: {windows} windows, {slow:.2f} s -> {fast:.2f} s, {slow / fast:.1f}x")


def stock_network(classifier: Classifier) -> torch.nn.Module:
    network = timm.create_model(classifier.backbone, num_classes=4, img_size=classifier.view.input_size)
    network.load_state_dict(classifier.network.state_dict())
    return network.to(classifier.device).eval()


def mapping(path: Path, classifier: Classifier, trained: bool) -> None:
    tissue = tissue_of(path, classifier.view)
    network = stock_network(classifier)

    def ours() -> np.ndarray:
        with open_image(path) as image:
            return map_slide(image, classifier).classes[tissue]

    def theirs() -> np.ndarray:
        with torch.inference_mode():
            return torch.cat(
                [network(batch).argmax(1) for batch in loop(path, np.argwhere(tissue), classifier.view)]
            ).numpy()

    (fast, labels), (slow, expected) = timed(ours), timed(theirs)
    name = f"{classifier.backbone} at {classifier.view.input_size} px, {classifier.dtype}"
    print(f"{path.name}, {name}: {len(labels)} windows, {slow:.1f} s -> {fast:.1f} s, {slow / fast:.2f}x")
    if trained:
        print(f"  labels unchanged: {np.mean(labels == expected):.2%}")
        if classifier.dtype == torch.float32:
            classifier.dtype = torch.bfloat16
            print(f"  labels unchanged in emulated bf16: {np.mean(ours() == expected):.2%}")
            classifier.dtype = torch.float32


def resolution(folder: Path, classifier: Classifier) -> None:
    """The same tissues scanned at 0.25 and at 0.5 µm per pixel, without loss and as JPEG."""
    maps: dict[tuple[str, float], list[np.ndarray]] = {}
    for wall in (-1, 0, 1):
        fine = simulated_pixels(0.25, wall)
        for scale, pixels in ((0.25, fine), (0.5, np.asarray(PIL.Image.fromarray(fine).reduce(2)))):
            tifffile.imwrite(folder / "lossless.tif", pixels)
            write_slide(folder / "jpeg.svs", pixels, scale)
            for name in ("lossless.tif", "jpeg.svs"):
                with open_image(folder / name, scale) as image:
                    maps.setdefault((name, scale), []).append(map_slide(image, classifier).classes)
    for name in ("lossless.tif", "jpeg.svs"):
        fine, coarse = np.array(maps[name, 0.25]), np.array(maps[name, 0.5])
        print(
            f"0.25 against 0.5 µm/px, {name}: {(fine != coarse).sum()} of {(fine >= 0).sum()} windows differ"
        )


def write_huge_slide(path: Path, side: int = 50_000) -> None:
    """Tissue from edge to edge at 0.25 µm per pixel: each level repeats one compressed tile."""
    core = PIL.Image.fromarray(simulated_pixels(0.25)[600:1624, 600:1624])
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for shrink in (1, 4, 16):
            length, encoded = side // shrink, io.BytesIO()
            PIL.Image.fromarray(np.tile(core.reduce(shrink), (4, 4, 1))[:256, :256]).save(encoded, "jpeg")
            tiles = (encoded.getvalue() for _ in range((-(-length // 256)) ** 2))
            layout = {
                "shape": (length, length, 3),
                "dtype": "uint8",
                "tile": (256, 256),
                "compression": "jpeg",
            }
            file.write(
                tiles, description="Aperio Image Library\nsimulated|MPP = 0.25", metadata=None, **layout
            )


def memory(folder: Path) -> None:
    """The whole job on every window. A small network stands in, after ViT-B/16 has run a batch beside it."""
    write_huge_slide(folder / "huge.svs")
    large = Classifier("vit_base_patch16_224", View(), CPU)
    large.predict([np.zeros((BATCH, 80, 80, 3), np.uint8)])
    small = Classifier("test_vit", View(input_size=16), CPU)
    row = {"path": folder / "huge.svs", "microns_per_pixel": None}
    seconds, outcome = timed(lambda: process_slide("huge", row, small, folder, 0.5, 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"50,000 x 50,000 pixels: {outcome['windows']:,} windows in {seconds:.0f} s, peak {peak:.2f} GB")


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["reading", "mapping", "resolution", "memory"])
    parser.add_argument("--slide", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    if arguments.parts == ["memory"]:
        return memory(folder)
    slides = [arguments.slide] if arguments.slide else []
    for scale in (0.499, 0.2527):
        slides.append(folder / f"simulated_{scale}.svs")
        write_slide(slides[-1], np.tile(simulated_pixels(scale), (2, 2, 1)), scale)
    if "reading" in arguments.parts:
        for slide in slides:
            reading(slide)
    if "mapping" in arguments.parts:
        write_slide(folder / "small.svs", simulated_pixels(0.499)[160:960, 160:960], 0.499)
        mapping(folder / "small.svs", Classifier("vit_base_patch16_224", View(), CPU), trained=False)
        for slide in slides if arguments.model else []:
            mapping(slide, Classifier.load(arguments.model, CPU), trained=True)
    if "resolution" in arguments.parts and arguments.model:
        resolution(folder, Classifier.load(arguments.model, CPU))
    if "memory" in arguments.parts:
        subprocess.run([sys.executable, __file__, "memory"], check=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
