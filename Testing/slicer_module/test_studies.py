"""With several studies in one scene, what is on screen belongs to one of them."""

import pytest
from CardiacMotionSlicer import viewing
from CardiacMotionSlicer.choices import MASK, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.sequences import addView, proxyOf
from CardiacMotionSlicer.studies import addStudy, titleOf
from pydicom import dcmread

from Testing.io.builders import change, save


def test_another_study_takes_the_last_result_off_the_screen(desktop, measured, echo_file):
    assert desktop["values"].isVisible()
    desktop.path = echo_file
    desktop.click("loadFile")
    assert not desktop["values"].isVisible()
    assert not desktop["bullseye"].isVisible()
    assert not measured.wall.GetDisplayVisibility()

    desktop.choose("result", measured.name)
    assert desktop["values"].isVisible()
    assert measured.wall.GetDisplayVisibility()
    assert Choices().views == measured.views


def test_so_do_images_that_another_module_shows(desktop, slices, measured, echo):
    assert desktop["values"].isVisible()
    viewing.showVolumes([proxyOf(addView(echo.views[0], "another patient"))])
    assert not desktop["values"].isVisible()
    assert not measured.wall.GetDisplayVisibility()


def test_apply_waits_while_the_views_show_another_study_than_the_chosen(desktop, slices, add, echo):
    add(echo)
    desktop.choose("images", "view 0")
    desktop.choose("mask", "wall")
    viewing.showVolumes([proxyOf(addView(echo.views[0], "another patient"))])
    assert not desktop["apply"].isEnabled()
    desktop.choose("images", "view 0")
    assert desktop["apply"].isEnabled()


def test_a_result_names_its_images_but_does_not_store_their_names(desktop, measured):
    measured.views[0].SetName("<b>Quixote</b>")
    assert "<b>Quixote</b> and 2 more" in desktop["resultImages"].text()
    assert "Quixote" not in str(measured.facts)


def test_echo_after_mri_is_tracked_as_echo_and_starts_with_nothing_drawn(desktop, logic, echo_file):
    mri = logic.loadPhantom("multiview", frames=3, beats=None, pixel_mm=2.5, long_axis=1)
    desktop.enter("referenceFrame", 2)
    assert desktop["method"].currentText() == "MRI: registration"
    desktop.path = echo_file
    desktop.click("loadFile")
    assert desktop["method"].currentText() == "Echo: speckle tracking"
    assert (Choices().chosen(MASK), Choices()["referenceFrame"]) == (None, None)
    assert not mri.mask.GetDisplayVisibility()


@pytest.mark.parametrize("path", ["cine-contours/dicom", "cine-long-axis", "cine-loop/cine.nii.gz"])
def test_real_mri_chooses_registration(logic, data, path):
    logic.loadImages(data / path)
    assert Choices().method == "multiview"


def test_a_run_that_ends_after_another_study_was_loaded_stays_off_the_screen(
    desktop, logic, add, echo, echo_file
):
    add(echo)
    desktop.choose("images", "view 0")
    desktop.choose("Points", "points")
    desktop.click("apply")
    (loop,) = logic.loadImages(echo_file)
    desktop.wait_until(lambda: not desktop["cancel"].isEnabled())
    assert not logic.results()[0].isVisible
    assert not desktop["resultImages"].isVisible()
    assert "of the earlier images" in desktop["status"].text()
    assert Choices().views == [loop]


def test_views_are_named_by_their_planes_and_choosing_one_shows_it(desktop, slices, logic, tagged):
    logic.useImages(views := addStudy(tagged.views, "study"))
    count = tagged.views[0].grid.size[2]
    assert [view.GetName() for view in views] == [f"Short axis, {count} slices", "Long axis 1", "Long axis 2"]
    desktop.enter("referenceFrame", 2)
    desktop.choose("images", "Long axis 2 (study)")
    assert viewing.shownImages()[0] is views[2]
    assert slices[0].distance(FLIP * tagged.views[2].grid.origin) < 0.01
    assert (Choices().views, Choices()["referenceFrame"]) == (views, 2)


def test_the_echo_loops_of_one_folder_are_not_registered_together(desktop, logic, echo_file):
    save(change(dcmread(echo_file), SOPInstanceUID="1.2.5"), echo_file.with_name("second.dcm"))
    first, second = logic.loadImages(echo_file.parent)
    assert (Choices().method, Choices().views) == ("speckle", [first])
    desktop.enter("referenceFrame", 2)
    desktop.choose("images", titleOf(second))
    assert (Choices().views, Choices()["referenceFrame"]) == ([second], None)
