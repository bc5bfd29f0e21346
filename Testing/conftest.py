"""Fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Grid

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real scans."""
    folder = os.environ.get("CARDIACMOTION_DATA")
    if not folder:
        pytest.skip("CARDIACMOTION_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def oblique():
    """An oblique, anisotropic, off-centre grid."""
    turn = Rotation.from_euler("xyz", (25, -40, 70), degrees=True).as_matrix()
    return Grid((13, 11, 9), (0.8, 1.3, 2.9), (-31.0, 47.0, 112.0), turn)
