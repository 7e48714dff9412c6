"""Motif classes read from H&E: training patches, classifiers, whole-slide maps and biomarkers."""
