"""Gene sets for the simulated panel."""

from pathlib import Path
from typing import Any

from stormwall.simulate.panel import ACTIVATED_MATRIX, PROGRAMMES


def add_atlas(folder: str | Path, seed: int = 0) -> dict[str, Any]:
    """Write the planted programmes as a GMT file, and return the config that uses it. Nothing is random."""
    sets = {f"{state} programme": genes.split() for state, genes in PROGRAMMES.items()}
    sets["Activated matrix"] = ACTIVATED_MATRIX
    path = Path(folder).resolve() / "gene_sets.gmt"
    path.write_text("".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()))
    return {"references": {"gene_sets": str(path)}}
