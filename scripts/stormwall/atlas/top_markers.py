"""The leading genes of a marker table."""

import pandas as pd


def top_markers(markers: pd.DataFrame, n: int) -> dict[str, list[str]]:
    """Up to n genes per motif that are significantly raised, best first."""
    raised = markers[(markers["z"] > 0) & (markers["q"] < 0.05)].sort_values(
        "z", ascending=False, kind="stable"
    )
    return {
        motif: raised.loc[raised["motif"] == motif, "gene"].head(n).tolist()
        for motif in markers["motif"].unique()
    }
