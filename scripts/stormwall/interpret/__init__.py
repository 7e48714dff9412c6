"""Names for motifs from a language model, checked against the evidence that it was shown."""
