from dataclasses import replace

import pytest

from CardiacMotionLib import Points, measure
from CardiacMotionLib.io.results import write_result
from CardiacMotionLib.phantom import Heart, tagged_phantom
from CardiacMotionLib.report import write_measurements


@pytest.fixture(scope="session")
def scarred():
    """A phantom with a mid inferoseptal scar, and its measurements with segment 5 rejected."""
    phantom = tagged_phantom(Heart(scar_deg=90), pixel_mm=2, slice_mm=10, frames=5, long_axis=1)
    labels = ("<script>alert(1)</script>", "=1+1", "$\\frac$", *phantom.points.labels[3:])
    motion = replace(phantom.exact_motion(8), points=Points(labels, phantom.points.positions))
    return phantom, measure(motion, landmarks=phantom.landmarks, rejected=[5])


@pytest.fixture(scope="session")
def folder(scarred, tmp_path_factory):
    phantom, measured = scarred
    folder = tmp_path_factory.mktemp("report") / "Jane Müller"
    write_result(folder, measured.motion, phantom.views)
    write_measurements(folder, measured)
    return folder
