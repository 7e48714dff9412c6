"""Per-cell-type expression within spots, and the analyses of the tumour boundary that build on it."""
