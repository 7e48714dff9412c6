import io
import shutil

import PIL.Image
import pytest

from stormwall.report.page import render_report

RED, BLUE, GREEN, FADED = (255, 0, 0), (0, 0, 255), (0, 255, 0), (235, 235, 235)
SETTLE = "async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame) }"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (
        chromium := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        pytest.skip("there is no Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield browser.new_page(viewport={"width": 1000, "height": 700}, offline=True)
        browser.close()


def colors_left_and_right(page):
    """The commonest colour other than white on each side of the map, once it has been painted."""
    page.evaluate(SETTLE)
    shot = PIL.Image.open(io.BytesIO(page.locator("#map-plot").screenshot())).convert("RGB")
    sides = [shot.crop((x - 40, 200, x + 40, 300)) for x in (shot.width // 4, 3 * shot.width // 4)]
    found = [max(entry for entry in side.getcolors(8000) if min(entry[1]) < 250)[1] for side in sides]
    return [pytest.approx(color, abs=8) for color in found]


def test_the_map_works_offline_with_200_000_cells(page, halves, tmp_path):
    path = tmp_path / "my report.html"
    path.write_text(render_report(halves(200_000, labels=("M0", MARKUP))), encoding="utf-8")
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or trouble.append(sent.url))
    page.goto(path.as_uri())

    page.locator("#map-layers").get_by_text("Motif").click()
    assert "All 200,000 cells" in page.inner_text("#map-note")
    assert MARKUP in page.inner_text("#map-legend")
    assert colors_left_and_right(page) == [RED, BLUE]

    for width in (1, 1000):
        page.set_viewport_size({"width": width, "height": 700})
        page.evaluate(SETTLE)
    assert colors_left_and_right(page) == [RED, BLUE]

    # The top left holds the first motif and the first cell type, so neither axis is mirrored.
    box = page.locator("#map-plot").bounding_box()
    x, y = box["x"] + box["width"] / 4, box["y"] + box["height"] / 2
    page.mouse.move(x, y - 0.2 * box["width"])
    assert "Motif: M0" in page.inner_text("#map-tip") and "Cell type: KRT8" in page.inner_text("#map-tip")

    page.mouse.move(x, y)
    for _ in range(2):
        page.mouse.wheel(0, -300)
    assert colors_left_and_right(page) == [RED, RED]

    page.locator("a.locate").nth(1).click()
    page.wait_for_selector('#map-legend [aria-pressed="false"]')
    assert colors_left_and_right(page) == [FADED, BLUE]

    page.locator("#map-fade input").fill("0")
    assert colors_left_and_right(page) == [GREEN, GREEN]
    assert not trouble
