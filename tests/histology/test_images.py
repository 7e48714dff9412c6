import numpy as np
import openslide
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from stormwall.errors import InputError
from stormwall.io import images
from stormwall.io.images import open_image
from stormwall.simulate.stains import write_slide

PIXELS = np.random.default_rng(0).integers(256, size=(90, 130, 3), dtype=np.uint8)
FIRST = PIXELS.transpose(2, 0, 1)
LAYOUTS = {
    "flat.png": lambda path: PIL.Image.fromarray(PIXELS).save(path),
    "strips.tif": lambda path: tifffile.imwrite(path, PIXELS, rowsperstrip=16),
    "packed.tif": lambda path: tifffile.imwrite(path, PIXELS, rowsperstrip=16, compression="lzw"),
    "deep.tif": lambda path: tifffile.imwrite(path, PIXELS * np.uint16(257), tile=(32, 48)),
    "last.ome.tif": lambda path: tifffile.imwrite(path, PIXELS, tile=(32, 32), compression="zlib"),
    "first.ome.tif": lambda path: tifffile.imwrite(
        path, FIRST, photometric="rgb", planarconfig="separate", tile=(32, 32)
    ),
    "pages.ome.tif": lambda path: tifffile.imwrite(
        path, FIRST, photometric="minisblack", metadata={"axes": "CYX"}
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for name, write in LAYOUTS.items():
        write(folder / name)
    return folder


@given(st.integers(-40, 140), st.integers(-40, 100), st.integers(1, 150), st.integers(1, 150))
def test_every_layout_gives_the_same_box_with_white_outside(folder, x, y, width, height):
    padded = np.pad(PIXELS, ((200, 200), (200, 200), (0, 0)), constant_values=255)
    for name in LAYOUTS:
        with open_image(folder / name) as image:
            assert np.array_equal(
                image.read(x, y, width, height), padded[200 + y :, 200 + x :][:height, :width]
            )


def test_shrinking_averages_and_pieces_join_without_seams(folder, monkeypatch):
    monkeypatch.setattr(images, "READ_SIDE_PX", 32)
    with open_image(folder / "last.ome.tif") as image:
        halved = image.read(0, 0, 130, 90, (65, 45))
    np.testing.assert_allclose(halved, PIXELS.reshape(45, 2, 65, 2, 3).mean(axis=(1, 3)), atol=0.51)


@pytest.mark.parametrize("step", [0.8, 0.99, 1.002, 1.3, 1.98, 2.6, 4.05])
def test_resampled_pixels_come_from_the_right_place(tmp_path, step):
    rows, columns = np.indices((250, 250), np.uint8)
    tifffile.imwrite(tmp_path / "ramp.tif", np.dstack([columns, rows, rows]), tile=(64, 64))
    pixels = open_image(tmp_path / "ramp.tif").read(10.3, 31.7, 50 * step, 40 * step, (50, 40))
    rows, columns = (np.indices((40, 50)) + 0.5) * step - 0.5
    np.testing.assert_allclose(
        pixels[..., :2], np.dstack([columns + 10.3, rows + 31.7]), atol=0.55 + step / 2
    )


def test_an_ome_pyramid_is_read_at_the_level_that_suffices(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        scale = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}
        file.write(np.full((128, 128, 3), 10, np.uint8), tile=(32, 32), subifds=1, metadata=scale)
        file.write(np.full((32, 32, 3), 99, np.uint8), tile=(32, 32), subfiletype=1)
    with open_image(tmp_path / "a.ome.tif") as image:
        assert (image.microns_per_pixel, image.thumbnail(64).max(), image.thumbnail(32).min()) == (
            0.25,
            10,
            99,
        )


def test_aperio_tiles_equal_openslide(tmp_path):
    write_slide(tmp_path / "a.svs", np.tile(PIXELS, (8, 8, 1)), 0.5)
    slide = openslide.OpenSlide(tmp_path / "a.svs")
    with open_image(tmp_path / "a.svs") as image:
        for level, shrink in enumerate((1, 4)):
            expected = slide.read_region((200, 160), level, (120, 110)).convert("RGB")
            assert np.array_equal(image.read(200, 160, 120 * shrink, 110 * shrink, (120, 110)), expected)


def test_the_real_slide_equals_openslide_and_other_codecs_go_through_it(real_data):
    path = real_data / "slides/CMU-1-Small-Region.svs"
    expected = openslide.OpenSlide(path).read_region((900, 1500), 0, (700, 500)).convert("RGB")
    with open_image(path) as image:
        assert image.microns_per_pixel == 0.499
        assert np.array_equal(image.read(900, 1500, 700, 500), expected)
        image.jpeg_levels.clear()
        assert np.array_equal(image.read(900, 1500, 700, 500), expected)


@pytest.mark.parametrize(
    ("description", "given_scale", "expected"),
    [
        ("|AppMag = 40|MPP = 0.2471", None, (0.2471, "metadata")),
        ("|AppMag = 20", None, (0.5, "objective power")),
        ("", None, (None, "none")),
        ("|MPP = 0.2471", 0.5, (0.5, "sheet")),
    ],
)
def test_the_scale_is_never_guessed(tmp_path, description, given_scale, expected):
    header = {"description": f"Aperio Image Library\n{description}", "metadata": None}
    tifffile.imwrite(tmp_path / "a.svs", PIXELS, tile=(32, 32), compression="jpeg", **header)
    with open_image(tmp_path / "a.svs", given_scale) as image:
        assert (image.microns_per_pixel, image.scale_source) == expected


def test_a_screen_resolution_is_no_scale(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, resolution=(72, 72), resolutionunit="inch")
    assert open_image(tmp_path / "a.tif").microns_per_pixel is None


def test_unusable_files_are_refused_with_the_cause(folder, tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "dapi.tif", PIXELS[..., 0])
    (tmp_path / "text.svs").write_text("not an image")
    (tmp_path / "cut.tif").write_bytes((folder / "deep.tif").read_bytes()[:20_000])
    causes = {
        "dapi.tif": "1 channel",
        "text.svs": "cannot be read",
        "cut.tif": "cut short",
        "no.svs": "no image",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_image(tmp_path / name).thumbnail(50)
    monkeypatch.setattr(images, "MAX_UNTILED_PX", 1000)
    with pytest.raises(InputError, match="pyramidal"):
        open_image(folder / "flat.png")
