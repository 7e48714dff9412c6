"""All that a language model is shown of a motif: cohort-wide summaries of genes, with no sample or label."""

from typing import Any

import numpy as np
import pandas as pd

from stormwall.atlas.top_markers import top_markers

_TERMS, _PROGRAMS, _NEIGHBOURS, _NEIGHBOUR_MARKERS = 5, 4, 3, 5


def motif_evidence(
    markers: pd.DataFrame, programs: pd.DataFrame, terms: pd.DataFrame, contacts: pd.DataFrame, n_markers: int
) -> dict[str, dict[str, Any]]:
    """From one tissue's atlas tables. A table that the data did not allow adds nothing."""
    markers = _known(markers, "motif", "gene", "z", "q", "fraction_in", "fraction_out")
    terms = _known(terms, "motif", "term", "q").query("q < 0.05").sort_values("q", kind="stable")
    contacts = _known(contacts, "motif_a", "motif_b", "log2_ratio").query("motif_a != motif_b")
    leading, raised = top_markers(markers, n_markers), _raised_programs(programs)
    by_gene = markers.set_index(["motif", "gene"])
    evidence = {}
    for motif, genes in leading.items():
        closest = contacts[contacts["motif_a"] == motif].sort_values("log2_ratio", ascending=False)
        evidence[motif] = {
            "markers": [
                {
                    "gene": gene,
                    "percent_in_motif": round(100 * by_gene.loc[(motif, gene), "fraction_in"]),
                    "percent_elsewhere": round(100 * by_gene.loc[(motif, gene), "fraction_out"]),
                }
                for gene in genes
            ],
            "raised_programmes": raised.get(motif, []),
            "enriched_gene_sets": terms.loc[terms["motif"] == motif, "term"].head(_TERMS).tolist(),
            "neighbours": [
                {
                    "markers": leading.get(other, [])[:_NEIGHBOUR_MARKERS],
                    "log2_contact_ratio": round(ratio, 1),
                }
                for other, ratio in closest[["motif_b", "log2_ratio"]].head(_NEIGHBOURS).to_numpy()
            ],
        }
    return evidence


def _raised_programs(programs: pd.DataFrame) -> dict[str, list[str]]:
    """The programmes in which a motif lies a standard deviation or more above the average motif."""
    known = _known(programs, "motif", "program", "score")
    scores = known.astype({"score": float}).pivot_table("score", "motif", "program")
    z = (scores - scores.mean()) / scores.std().replace(0, np.nan)
    return {motif: row[row >= 1].nlargest(_PROGRAMS).index.tolist() for motif, row in z.iterrows()}


def _known(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table.reindex(columns=columns).dropna()
