"""Tissue motifs, stromal barriers and tumour boundaries from spatial transcriptomics."""
