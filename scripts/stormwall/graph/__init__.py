"""Spatial graphs of cells."""
