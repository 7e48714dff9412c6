"""The report of 32 sections of 175,000 cells: size, time and memory, and the map's cost per frame.

Labels are drawn at random, which is the worst case for the file's size. Needs playwright and Chromium.
"""

import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from stormwall.defaults import full_config
from stormwall.figures.palette import BARRIER_COLORS, PALETTE
from stormwall.io.tables import write_result
from stormwall.report.page import render_report
from stormwall.report.run import Run

SECTIONS, CELLS, MAP_CELLS, FRAMES = 32, 175_000, 200_000, 40
ZOOM_AND_PAN = """async (frames) => {
  const range = Bokeh.documents[0].get_model_by_name("map").x_range;
  for (let i = 0; i < frames; i++) {
    if (i == frames / 2) for (const _ of [1, 2, 3]) document.getElementById("map-in").click();
    range.setv({start: range.start + 5, end: range.end + 5});
    await new Promise(requestAnimationFrame);
  }
}"""


def make_run(folder: Path, sections: int, cells: int) -> Run:
    rng, names = np.random.default_rng(0), [f"S{number}" for number in range(sections)]
    motifs, types = [f"M{number}" for number in range(10)], [f"type {number}" for number in range(20)]
    listed = {"tissue": "tumor", "motif": motifs}
    qc = {"cells": cells, "cells_read": cells, "median_counts": 99, "median_edge_um": 14}
    tables = {
        "qc.tsv": {"sample": names, "expression": "counts", **qc},
        "motifs/motifs.tsv": listed | {"cells": cells, "color": PALETTE[:10], "model_id": "none"},
        "motifs/domains.tsv": {"tissue": "tumor", "domain": list("ABCDEF"), "cells": cells},
        "atlas/composition.tsv": {
            "tissue": "tumor",
            "motif": motifs * 2,
            "cell_type": types,
            "fraction": 0.5,
        },
        "atlas/fractions.tsv": listed | {"sample": np.resize(names, 10), "fraction": 0.1},
    }
    per_cell = {
        "cells": dict(zip("xy", rng.uniform(0, 14 * cells**0.5, (2, cells)), strict=True))
        | {"motif": rng.choice(motifs, cells), "domain": rng.choice(list("ABCDEF"), cells)},
        "cell_types": {"cell_type": rng.choice(types, cells)},
        "barrier/cells": {
            "layer": rng.choice(list(BARRIER_COLORS), cells),
            "effector": rng.random(cells) < 0.05,
        },
    }
    results = folder / "results"
    for name, columns in (tables | {f"{kind}/S0.parquet": table for kind, table in per_cell.items()}).items():
        write_result(pd.DataFrame(columns), results / name)
    for kind in per_cell:
        for name in names[1:]:
            (results / kind / f"{name}.parquet").hardlink_to(results / kind / "S0.parquet")
    files = frozenset(str(path.relative_to(folder)) for path in results.rglob("*"))
    sheet = {name: {"patient": name, "tissue": "tumor", "group": None} for name in names}
    return Run(files, full_config({}), sheet, folder=folder)


def frame_ms(report: Path) -> float:
    """CPU time of the page's main thread per frame: half of them of the whole section, half zoomed in."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(report.as_uri())
        page.locator("#map-legend button").first.scroll_into_view_if_needed()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def seconds() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        before = seconds()
        page.evaluate(ZOOM_AND_PAN, FRAMES)
        return 1000 * (seconds() - before) / FRAMES


with tempfile.TemporaryDirectory() as scratch:
    cohort = make_run(Path(scratch, "cohort"), SECTIONS, CELLS)
    started = time.process_time()
    megabytes = len(render_report(cohort).encode()) / 1e6
    print(f"{SECTIONS} x {CELLS:,} cells: {megabytes:.1f} MB in {time.process_time() - started:.1f} CPU-s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    single = Path(scratch, "report.html")
    single.write_text(render_report(make_run(Path(scratch, "one"), 1, MAP_CELLS)), encoding="utf-8")
    print(f"map of {MAP_CELLS:,} cells, no GPU: {frame_ms(single):.1f} CPU-ms a frame")
