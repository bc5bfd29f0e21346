"""Loading from Slicer's DICOM browser."""

import numpy as np
import pytest
from CardiacMotionSlicer.choices import Choices
from CardiacMotionSlicer.nodes.images import imageNodes, viewsOf

from CardiacMotionLib import read_views
from Testing.harness.dicom import examine
from Testing.io.builders import change, change_all, echo_loop, mr_slices, save, save_series, stored

SLICERS_OWN_CINE, SLICERS_OWN_LOOP = 1.05, 0.7


@pytest.fixture
def series(tagged):
    """A series a slice."""
    return mr_slices([stored(view, np.uint16, 1000) for view in tagged.views])


def load(plugin, loadables):
    return [plugin.load(each) for each in loadables if each.selected]


def test_a_series_a_slice_is_stacked_once_with_its_trigger_times(desktop, series, tagged, tmp_path):
    scout = change_all(series.pop()[:1], TriggerTime=None)
    plugin, loadables = examine(save_series([*series, scout], tmp_path / "study"))
    assert len(loadables) == len(series)
    assert min(each.confidence for each in loadables) > SLICERS_OWN_CINE
    assert all(load(plugin, loadables))
    stack, plane = imageNodes()
    assert (Choices().views, Choices().method) == ([stack, plane], "multiview")
    (view,) = viewsOf(stack)
    np.testing.assert_allclose(view.grid.corners(), tagged.views[0].grid.corners(), atol=1e-3)
    np.testing.assert_allclose(view.times_ms, tagged.views[0].times_ms, atol=0.01)
    assert desktop.toolbar.GetMasterSequenceNode() is stack


def test_series_that_are_unticked_or_of_another_examination_are_not_stacked(desktop, series, tmp_path):
    change_all([*series[3], *series[4]], StudyInstanceUID="1.2.9")
    plugin, loadables = examine(save_series(series[:5], tmp_path / "study"))
    loadables[0].selected = False
    load(plugin, loadables)
    assert [viewsOf(node)[0].grid.size[2] for node in imageNodes()] == [2, 2]
    assert len(Choices().views) == 1


def test_series_that_cannot_be_read_together_get_one_message(desktop, series, tmp_path):
    change_all(series[1], PatientID="another")
    assert not any(load(*examine(save_series(series[:3], tmp_path / "study"))))
    assert "different patients" in desktop.errors.pop()
    assert not imageNodes()


def test_an_echo_loop_loads_with_its_spacing_and_one_without_is_left_to_slicer(desktop, echo, tmp_path):
    plane = stored(echo.views[0].planes()[30], np.uint8, 255)
    save(change(echo_loop(plane), SequenceOfUltrasoundRegions=None), tmp_path / "echo" / "bare.dcm")
    assert not examine(tmp_path / "echo")[1]
    save(echo_loop(plane), tmp_path / "echo" / "loop.dcm")
    plugin, (loadable,) = examine(tmp_path / "echo")
    assert loadable.confidence > SLICERS_OWN_LOOP
    assert "left out (1)" in loadable.warning
    (view,) = viewsOf(plugin.load(loadable))
    assert view.grid.spacing[:2] == pytest.approx([1.6, 1.6])
    assert Choices().method == "speckle"


def test_a_real_study_loads_as_its_folder_does(desktop, data):
    folder = data / "cine-multiview" / "dicom"
    load(*examine(folder))
    loaded = {view.grid.origin.round(2).tobytes(): view for node in imageNodes() for view in viewsOf(node)}
    expected = read_views(folder)
    assert len(loaded) == len(expected)
    assert Choices().views[0].GetName() == "Short axis, 6 slices"
    for cine in expected:
        np.testing.assert_array_equal(loaded[cine.grid.origin.round(2).tobytes()].load().voxels, cine.voxels)
