"""A scene that a released version saved from the phantom. It is never made again."""

import lzma
from pathlib import Path

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.nodes.points import addPoints, pointsOf

STORED = Path(__file__).parents[1] / "released/format-1/scene.mrb.xz"
LPS_TO_RAS = (-1, -1, 1)


def test_a_scene_of_format_1_opens_plays_and_measures(logic, scene, tmp_path):
    (tmp_path / "scene.mrb").write_bytes(lzma.decompress(STORED.read_bytes()))
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True, slicer.vtkMRMLMessageCollection())
    (result,) = logic.results()
    stored, motion = result.summary, result.motion
    assert stored["gls_pct"] == -14.9736

    result.browser.SetSelectedItemNumber(2)
    shown = slicer.util.arrayFromMarkupsControlPoints(result.movingPoints)
    np.testing.assert_allclose(shown * LPS_TO_RAS, motion.carry_to(motion.points.positions, 2), atol=1e-3)

    again = logic.measureStrain(result).summary()
    for key in ("gls_pct", "gcs_pct", "grs_pct", "twist_deg", "edv_ml", "ef_pct", "reliable_segments"):
        assert again[key] == pytest.approx(stored[key], abs=0.01)
    logic.exportResult(result, tmp_path / "export")
    assert (tmp_path / "export/report.html").is_file()


def test_the_panel_shows_it_without_a_verdict(desktop, scene, tmp_path):
    (tmp_path / "scene.mrb").write_bytes(lzma.decompress(STORED.read_bytes()))
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True, slicer.vtkMRMLMessageCollection())
    assert desktop["values"].text().startswith("−15.0 %")
    assert desktop["bullseye"].isVisible()
    assert not desktop["verdict"].isVisible()
    assert ", of " in desktop["resultImages"].text()


def test_it_can_be_corrected_and_so_can_its_export_without_the_images(logic, scene, tmp_path):
    (tmp_path / "scene.mrb").write_bytes(lzma.decompress(STORED.read_bytes()))
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True, slicer.vtkMRMLMessageCollection())
    (stored,) = logic.results()
    logic.exportResult(stored, tmp_path / "export")
    for result in (stored, logic.loadResult(tmp_path / "export")):
        before, views = logic.measureStrain(result).summary(), result.views
        result.showFrame(2)
        points = pointsOf(result.movingPoints)
        points.positions[0] += (2, 0, 0)
        logic.correct(result, 2, points=addPoints(points, "moved"), inPlace=True)
        np.testing.assert_allclose(pointsOf(result.movingPoints).positions[0], points.positions[0], atol=0.3)
        logic.undoCorrection(result)
        assert (result.summary, result.views) == (before, views)
