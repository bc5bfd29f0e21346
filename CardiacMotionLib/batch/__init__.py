"""Cohorts: every study of a manifest through tracking and strain, on Dask distributed."""
