"""Panels, drawn from result tables."""
