"""The genes that a joint model can use."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from stormwall.errors import InputError

_FEWEST_GENES = 5


def shared_genes(panels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Every gene, with the number of sections that measure it. Only those in all sections are `used`.

    Filling the others with zeros would make the panel itself a motif.
    """
    for sample, genes in panels.items():
        if not len(genes):
            raise InputError(
                f"sample {sample}: it has no expression. Set `motifs.labels` to a column of labels."
            )
    sections = Counter(gene for genes in panels.values() for gene in genes)
    table = pd.DataFrame(sorted(sections.items()), columns=["gene", "sections"])
    table["used"] = table["sections"] == len(panels)
    if (n_shared := table["used"].sum()) < _FEWEST_GENES:
        odd = min(
            panels, key=lambda sample: sum(sections[gene] for gene in panels[sample]) / len(panels[sample])
        )
        raise InputError(
            f"sample {odd}: the sections share only {n_shared} genes, and this one fits least "
            f"(its genes include {', '.join(list(panels[odd])[:3])}). Do species and gene ids match?"
        )
    return table


def missing_genes(own_genes: Sequence[str], model_genes: Sequence[str], most_missing: float) -> list[str]:
    """The model's genes that a section lacks. Refuses a section that lacks too many."""
    missing = sorted(set(model_genes) - set(own_genes))
    if len(missing) > most_missing * len(model_genes):
        raise InputError(
            f"it lacks {len(missing)} of the model's {len(model_genes)} genes "
            f"(such as {', '.join(missing[:3])}), and `motifs.max_missing_genes` allows {most_missing:.0%}. "
            "Train a model on the shared genes instead."
        )
    return missing
