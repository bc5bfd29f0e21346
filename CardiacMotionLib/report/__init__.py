"""Measurements as tables, meshes, figures and a page."""

from .folder import measure_folder, read_options, write_measurements

__all__ = ["measure_folder", "read_options", "write_measurements"]
