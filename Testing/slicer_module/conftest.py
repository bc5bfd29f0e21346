"""A real scene for every test, small phantoms, and desktop Slicer's stand-ins for those that ask."""

import sys
import tempfile

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.logic import MotionLogic
from CardiacMotionSlicer.nodes.masks import addMask
from CardiacMotionSlicer.nodes.points import addPoints
from CardiacMotionSlicer.nodes.sequences import addViews

from CardiacMotionLib.phantom import echo_phantom, tagged_phantom
from Testing.harness.desktop import Desktop
from Testing.harness.scene import close_scene, logged_problems
from Testing.harness.views import SliceView
from Testing.io.builders import echo_loop, save, stored


@pytest.fixture(autouse=True)
def scene(monkeypatch):
    """Empty at first. An error or a warning that VTK logs, which would fill a user's log, fails the test."""
    close_scene()
    raised = []  # VTK only prints an exception in an observer
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    with logged_problems() as problems:
        yield slicer.mrmlScene
        close_scene()
    assert not problems
    assert not raised


@pytest.fixture
def logic():
    return MotionLogic()


@pytest.fixture(scope="session")
def echo():
    return echo_phantom(size=(56, 54, 70), spacing_mm=1.6, frames=6, beats=None, resolution_mm=(1.0, 1.5))


@pytest.fixture(scope="session")
def tagged():
    return tagged_phantom(pixel_mm=1.8, slice_mm=10.0, frames=5, beats=None, long_axis=2)


@pytest.fixture
def add():
    """Puts a phantom in the scene: its views, mask, points and landmarks."""

    def add(phantom):
        views = addViews(phantom.views, [f"view {number}" for number in range(len(phantom.views))])
        drawn = addMask(phantom.mask, "wall"), addPoints(phantom.points, "points")
        return views, *drawn, addPoints(phantom.landmarks, "landmarks")

    return add


@pytest.fixture
def slices():
    """The red, green and yellow views."""
    views = [SliceView(*each) for each in (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal"))]
    yield views
    for view in views:
        view.close()


@pytest.fixture
def layout(scene):
    node = scene.AddNewNodeByClass("vtkMRMLLayoutNode")
    for arrangement in ("FourUpPlot", "ConventionalPlot", "FourUpTable", "FourUpPlotTable"):
        node.AddLayoutDescription(getattr(node, f"SlicerLayout{arrangement}View"), "<layout/>")
    yield node
    scene.RemoveNode(node)


@pytest.fixture
def measured(logic, add, tagged):
    """A result with named segments, on screen."""
    views, mask, _, landmarks = add(tagged)
    result = logic.registerViews(views, mask=mask)
    logic.measureStrain(result, landmarks=landmarks, endSystole=4)
    logic.showResult(result)
    return result


@pytest.fixture
def echo_file(echo, tmp_path):
    """A plane of the echo phantom as a DICOM loop."""
    plane = stored(echo.views[0].planes()[30], np.uint8, 255)
    return save(echo_loop(plane), tmp_path / "echo" / "loop.dcm")


@pytest.fixture
def desktop(tmp_path):
    """The real module with its panel open. Temporary files go to `desktop.scratch`."""
    with pytest.MonkeyPatch.context() as patch:
        desktop = Desktop(patch, tmp_path)
        desktop.scratch = tmp_path / "temporary"
        desktop.scratch.mkdir()
        patch.setattr(tempfile, "tempdir", str(desktop.scratch))
        ours = {name: module for name, module in sys.modules.items() if name.startswith("CardiacMotion")}
        desktop.open_panel()
        yield desktop
        desktop.close()
        if sys.modules.get("CardiacMotionLib") is not ours["CardiacMotionLib"]:  # undo a Reload
            for name in [name for name in sys.modules if name.startswith("CardiacMotion")]:
                del sys.modules[name]
            sys.modules.update(ours)
    assert not desktop.errors
