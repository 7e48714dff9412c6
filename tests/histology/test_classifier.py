import dataclasses

import numpy as np
import openslide
import pandas as pd
import PIL.Image
import pytest
import tifffile
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from scipy.spatial import KDTree
from sklearn.metrics import balanced_accuracy_score, f1_score
from torchvision import transforms

from stormwall.errors import InputError
from stormwall.histology.augment import augment
from stormwall.histology.backbones import create_backbone
from stormwall.histology.classes import CLASSES
from stormwall.histology.classifier import Classifier
from stormwall.histology.dataset import PatchSet, assign_splits
from stormwall.histology.inference import map_slide, process_slide
from stormwall.histology.metrics import evaluate
from stormwall.histology.patches import cut_patches
from stormwall.histology.preprocess import IMAGENET_MEAN, IMAGENET_STD, Preprocess, View, center_mask
from stormwall.histology.tissue import survey
from stormwall.histology.training import Recipe, Training
from stormwall.histology.windows import in_batches, read_windows, window_blocks
from stormwall.io.images import open_image
from stormwall.simulate.histology import SLIDE_UM, lay_out_slide
from stormwall.simulate.stains import paint, write_slide

CPU = torch.device("cpu")
VIEW = View(window_px=40, input_size=32)
RECIPE = Recipe(1, 2, 4, 64, 32, 1e-3, 2e-3, 0.05, "sampling", 0.1, 0.4)


def slide(path, seed, scale=0.5):
    xy, cell_types, classes = lay_out_slide(0.5, seed)
    pixels = paint(xy / scale, cell_types, (round(SLIDE_UM / scale),) * 2, scale, seed)
    write_slide(path, pixels, scale)
    return xy, np.array([CLASSES.index(name) for name in classes]), pixels


@pytest.fixture(scope="module")
def patches(tmp_path_factory):
    arrays, tables = [], []
    for patient in range(4):
        path = tmp_path_factory.mktemp("slide") / "slide.svs"
        xy, classes, _ = slide(path, patient)
        arrays.append(np.empty((len(xy[::7]), 40, 40, 3), np.uint8))
        cut_patches(open_image(path), xy[::7] / 0.5, 80, arrays[-1])
        tables.append(pd.DataFrame({"patient": patient, "class": classes[::7]}))
    return PatchSet(arrays, pd.concat(tables))


def training(patches, seed=0, **changes):
    torch.manual_seed(0)
    splits = assign_splits(patches.table, "patient", 0.15, 0.2, 0)
    return Training(
        Classifier("test_resnet", VIEW, CPU), patches, splits, dataclasses.replace(RECIPE, **changes), seed
    )


@pytest.fixture(scope="module")
def trained(patches):
    run = training(patches, warmup_epochs=0, patches_per_epoch=2000)
    run.run()
    return run.classifier


def test_preprocessing_equals_torchvision(patches):
    view, windows = View(input_size=96), patches.take(np.arange(3))
    steps = [transforms.Resize(96), transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)]
    expected = torch.stack([transforms.Compose(steps)(PIL.Image.fromarray(window)) for window in windows])
    mask = center_mask(view)
    assert mask[48, 48] > 0.99 and 0.3 < mask[0, 0] < 0.4
    torch.testing.assert_close(
        Preprocess(view, CPU)(torch.from_numpy(windows)), expected * mask, atol=0.02, rtol=0
    )


def test_augmentation_gives_all_eight_orientations_and_leaves_glass_white(patches):
    torch.manual_seed(0)
    window = patches.take(np.array([100]))[0]
    seen = {turned.numpy().tobytes() for turned in augment(torch.from_numpy(np.stack([window] * 99)), 0, 0)}
    assert seen == {np.rot90(side, k).tobytes() for side in (window, window[::-1]) for k in range(4)}
    swatch = torch.tensor([[255, 255, 255], [200, 100, 180]], dtype=torch.uint8).expand(99, 2, 2, 3)
    restained = augment(swatch, 0, 0.4).flatten(1, 2).sort(dim=1).values
    assert (restained[:, 2:] == 255).all() and restained[:, 0, 1].float().std() > 10


@given(st.integers(3, 30), st.floats(0.01, 0.99), st.floats(0.01, 0.99), st.integers(0, 99))
def test_no_patient_is_in_two_splits_and_no_split_is_empty(patients, validation, test, seed):
    table = pd.DataFrame({"patient": np.arange(3 * patients) % patients})
    table["split"] = assign_splits(table, "patient", validation, test, seed)
    assert table["split"].nunique() == 3 and (table.groupby("patient")["split"].nunique() == 1).all()


def test_warm_up_trains_only_the_head(patches):
    run = training(patches)
    weights = dict(run.classifier.network.named_parameters())
    before = {name: values.detach().clone() for name, values in weights.items()}
    run.train_epoch()
    assert {name for name in weights if not weights[name].equal(before[name])} == {"fc.weight", "fc.bias"}
    run.train_epoch()
    assert not weights["conv1.0.weight"].equal(before["conv1.0.weight"])


@pytest.mark.parametrize("stopped_at", [1, 2])
def test_a_stopped_run_resumes_to_the_same_weights(patches, tmp_path, stopped_at):
    whole, stopped, resumed = (training(patches) for _ in range(3))
    history = whole.run()
    one_epoch = stopped.train_epoch
    stopped.train_epoch = lambda: one_epoch() if len(stopped.history) < stopped_at else 1 / 0
    with pytest.raises(ZeroDivisionError):
        stopped.run(tmp_path / "checkpoint")
    epochs, next_epoch = [], resumed.train_epoch
    resumed.train_epoch = lambda: epochs.append(next_epoch())
    assert resumed.run(tmp_path / "checkpoint").equals(history) and len(epochs) == 3 - stopped_at
    torch.testing.assert_close(resumed.classifier.tensors(), whole.classifier.tensors(), atol=0, rtol=0)
    assert training(patches, seed=1).run(tmp_path / "checkpoint")["loss"][0] != history["loss"][0]


def test_training_stops_early_and_keeps_the_best_epoch(patches, monkeypatch):
    scores = iter([0.3, 0.8, 0.7, 0.8, 0.3, 0.8])
    monkeypatch.setattr("stormwall.histology.training.balanced_accuracy", lambda _: next(scores))
    run, short = training(patches, epochs=9, patience=2), training(patches, epochs=9)
    assert len(run.run()) == 4
    short.train_epoch()
    short.train_epoch()
    torch.testing.assert_close(run.classifier.tensors(), short.classifier.tensors())


def test_selection_goes_by_validation_and_figures_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth, noise, split = (
        rng.integers(4, size=200),
        rng.integers(4, size=200),
        np.repeat(["validation", "test"], 100),
    )
    table = pd.DataFrame({"class": truth, "split": split, "patient": "a"})
    lucky = table.assign(backbone="lucky", predicted=np.where(split == "test", truth, noise))
    chosen = table.assign(backbone="chosen", predicted=np.where(split == "test", noise, truth))
    tables = evaluate(pd.concat([lucky, chosen]))
    row = tables["backbones"].query("selected").iloc[0]
    assert row["backbone"] == "chosen"
    assert row["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(truth[100:], noise[100:]))
    np.testing.assert_allclose(tables["classes"]["f1"][4:], f1_score(truth[100:], noise[100:], average=None))


def test_local_weights_are_loaded_at_another_input_size_and_pickles_are_refused(tmp_path):
    source = timm.create_model("test_vit")
    save_file(source.state_dict(), tmp_path / "weights.safetensors")
    model = create_backbone("test_vit", tmp_path / "weights.safetensors", 4, 48)
    assert model.blocks[0].attn.qkv.weight.equal(source.blocks[0].attn.qkv.weight)
    assert model(torch.zeros(1, 3, 48, 48)).shape == (1, 4)
    for name, weights, message in [
        ("test_vit", "weights.pt", "safetensors"),
        ("test_resnet", tmp_path / "weights.safetensors", "does not hold"),
        ("resnet51", None, "not a timm model"),
    ]:
        with pytest.raises(InputError, match=message):
            create_backbone(name, weights)
    with pytest.raises(InputError, match="not an H&E model"):
        Classifier.load(tmp_path / "weights.safetensors", CPU)


def test_windows_equal_training_patches_of_the_same_place(tmp_path):
    slide(tmp_path / "a.svs", 0)
    image, tissue = open_image(tmp_path / "a.svs"), np.random.default_rng(0).random((28, 28)) < 0.3
    blocks = window_blocks(tissue)
    windows = np.concatenate(list(in_batches(read_windows(image, blocks, 40, 20, threads=2), 7)))
    cut = np.empty((tissue.sum(), 20, 20, 3), np.uint8)
    cut_patches(image, 40 * (np.concatenate(blocks)[:, ::-1] + 0.5), 40, cut)
    assert len(blocks) == 4 and np.array_equal(windows, cut)


def test_windows_of_a_nearly_matching_scanner_are_its_own_pixels(tmp_path):
    slide(tmp_path / "a.svs", 0)
    blocks, reference = window_blocks(np.ones((13, 13), bool)), openslide.OpenSlide(tmp_path / "a.svs")
    (windows,) = read_windows(open_image(tmp_path / "a.svs"), blocks, 80.16, 80)
    for window, corner in zip(windows, np.rint(80.16 * blocks[0][:, ::-1]).astype(int).tolist(), strict=True):
        assert np.array_equal(window, reference.read_region(corner, 0, (80, 80)).convert("RGB"))


def test_a_saved_model_maps_a_new_patient_alike_at_both_resolutions(trained, tmp_path):
    xy, truth, pixels = slide(tmp_path / "fine.svs", 9, 0.25)
    halved = np.asarray(PIL.Image.fromarray(pixels).reduce(2))
    write_slide(tmp_path / "coarse.svs", halved, 0.5)
    tifffile.imwrite(tmp_path / "fine.tif", pixels)
    tifffile.imwrite(tmp_path / "coarse.tif", halved)
    trained.save(tmp_path / "model.safetensors")
    model = Classifier.load(tmp_path / "model.safetensors", CPU)
    scales = {"fine.svs": None, "coarse.svs": None, "fine.tif": 0.25, "coarse.tif": 0.5}
    maps = {name: map_slide(open_image(tmp_path / name, scale), model) for name, scale in scales.items()}
    assert np.array_equal(maps["fine.tif"].classes, maps["coarse.tif"].classes)
    # JPEG alters the two scans differently, which tips a few windows that lie between two classes.
    fine = maps["fine.svs"].classes
    assert fine.shape == (14, 14) and (fine == maps["coarse.svs"].classes).mean() > 0.95
    expected = truth[KDTree(xy).query(40 * (np.argwhere(fine >= 0)[:, ::-1] + 0.5))[1]]
    assert (fine[fine >= 0] == expected).mean() > 0.85


@pytest.mark.parametrize("ink", [(40, 150, 90), (30, 70, 190), (35, 35, 40), (225, 40, 50)])
def test_glass_haze_and_pen_are_not_tissue(tmp_path, ink):
    pixels = slide(tmp_path / "a.svs", 0)[2].copy()
    pixels[:, 480:640], pixels[:160, :160] = ink, (245, 222, 238)
    write_slide(tmp_path / "a.svs", pixels, 0.5)
    tissue = survey(open_image(tmp_path / "a.svs"), 80, 0.5).tissue
    assert not tissue[:, 6:8].any() and not tissue[0, 0] and not tissue[-1, -1]
    assert tissue[4:10, 2:5].all()


def test_bad_slides_are_reported_not_raised(trained, tmp_path):
    pixels = slide(tmp_path / "cut.svs", 0)[2]
    (tmp_path / "cut.svs").write_bytes((tmp_path / "cut.svs").read_bytes()[:50_000])
    write_slide(tmp_path / "unscaled.svs", pixels, None)
    write_slide(tmp_path / "empty.svs", np.full_like(pixels, 240), 0.5)
    reasons = {"cut": "cut short", "unscaled": "microns_per_pixel", "empty": "no stained", "gone": "no image"}
    for name, reason in reasons.items():
        row = {"path": tmp_path / f"{name}.svs", "microns_per_pixel": None}
        outcome = process_slide(name, row, trained, tmp_path, 0.5, 1)
        assert outcome["status"] == "skipped" and reason in outcome["reason"]


@pytest.mark.parametrize(
    ("name", "scale", "area_mm2"),
    [("slides/CMU-1-Small-Region.svs", None, (0.5, 0.7)), ("her2st/C2_he.jpg", 1 / 1.449, (7, 8))],
)
def test_real_images_are_mapped(trained, real_data, tmp_path, name, scale, area_mm2):
    outcome = process_slide(
        "real", {"path": real_data / name, "microns_per_pixel": scale}, trained, tmp_path, 0.5, 1
    )
    assert area_mm2[0] < outcome["windows"] * 0.04**2 < area_mm2[1]
    assert {path.suffix for path in tmp_path.iterdir()} == {".npz", ".jpg", ".geojson"}


def test_a_vit_that_skips_unread_tokens_equals_timms():
    ours = create_backbone("test_vit", None, 4, 32)
    stock = timm.create_model("test_vit", num_classes=4, img_size=32)
    stock.load_state_dict(ours.state_dict())
    pixels = torch.randn(3, 3, 32, 32, generator=torch.manual_seed(0))
    assert not torch.equal(ours.forward_features(pixels), stock.forward_features(pixels))
    torch.testing.assert_close(ours(pixels), stock(pixels))
    gradients = [
        torch.autograd.grad(model(pixels).sum(), list(model.parameters())) for model in (ours, stock)
    ]
    torch.testing.assert_close(*gradients)
