"""A simulated drug screen, in which one compound reverses the tumour rim's genes and one mimics them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stormwall.io.tables import write_result
from stormwall.simulate.spot_profiles import STATES, profiles
from stormwall.simulate.visium import REGIONS

EFFECTS = {"reverser": -1.5, "mimic": 1.5} | {f"inert {number}": 0.0 for number in range(1, 21)}
CELL_LINES = ("line A", "line B")


def add_subspots(folder: Path, seed: int = 0, genes: int = 4000) -> dict[str, Any]:
    """Write the screen into `folder`, and return the config for it and for small mixtures."""
    folder, rng = Path(folder).resolve() / "drugs", np.random.default_rng(seed)
    cells = pd.DataFrame(REGIONS).reindex(list(STATES)).fillna(0)
    cells.loc["Clone-A", "tumor"] = 4 * cells["tumor"].sum()
    levels = profiles(genes).expression @ (cells / cells.sum())
    rim = np.log2(levels["rim"] / levels.drop(columns="rim").mean(axis=1))
    runs = pd.MultiIndex.from_product(
        [list(EFFECTS), CELL_LINES], names=["perturbation", "cell_line"]
    ).to_frame(False)
    runs.insert(0, "signature", [f"run{number:02d}" for number in range(len(runs))])
    values = np.outer(rim, runs["perturbation"].map(EFFECTS)) + rng.normal(size=(genes, len(runs)))
    table = pd.DataFrame(values.round(2), rim.index.rename("gene"), runs["signature"].to_list())
    write_result(table.reset_index(), folder / "signatures.tsv")
    write_result(runs, folder / "metadata.tsv")
    return {
        "drugs": {"signatures": str(folder / "signatures.tsv"), "metadata": str(folder / "metadata.tsv")},
        "mixtures": {"spots": 550, "comparators": ["nnls"]},
    }
