"""Measurements as tables, meshes, figures and a page."""

from .folder import measure_folder, read_options, write_measurements
from .joined import join_folders, write_joined

__all__ = ["join_folders", "measure_folder", "read_options", "write_joined", "write_measurements"]
