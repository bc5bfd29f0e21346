"""The methods paragraph says what ran, and nothing else."""

from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from CardiacMotionLib import (
    MultiviewSettings,
    Points,
    __version__,
    correct,
    join_views,
    measure,
    register_views,
    track_speckles,
)
from CardiacMotionLib.phantom import four_chamber_phantom
from CardiacMotionLib.report import write_measurements
from CardiacMotionLib.report.methods import methods_of


def paragraph(measured):
    return methods_of(measured, measured.summary()).paragraph


@pytest.fixture(scope="module")
def cine():
    phantom = four_chamber_phantom("cine", frames=15)
    return phantom, register_views([phantom.view], phantom.mask())


def test_it_is_in_the_folder_and_the_report_with_both_papers(cine, tmp_path):
    write_measurements(tmp_path, measure(cine[1]), [])
    text, _, first, second, *_ = (tmp_path / "methods.txt").read_text(encoding="utf-8").splitlines()
    page = unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert all(each in page for each in (text, first, second))
    assert "Song" in first
    assert "Tagging MRI" in second
    for words in ("cine MRI by B-spline", "refined together", "Drift", "mid-wall", "TAPSE", "reservoir"):
        assert words in text
    for words in ("speckle tracking [1]", "corrected", "user", "Twist", "defaults", "judged"):
        assert words not in text


def test_it_follows_the_settings_corrections_and_options(cine):
    phantom, _ = cine
    wall = replace(phantom.mask(), right_ventricle=None, left_atrium=None)
    settings = MultiviewSettings(refine=False, cycle="partial", stiffness=2.5)
    motion = register_views([phantom.view], wall, frames=range(7), settings=settings)
    options = {"end_diastole": 0, "end_systole": 6, "layer": "endo", "measure": "green-lagrange"}
    text = paragraph(measure(correct(motion, mask_at={6: phantom.mask(6)}), **options))
    for words in ("stiffness = 2.5", "refine = false", "outlines given on one further frame", "by the user"):
        assert words in text
    assert "Green-Lagrange strain of the endocardium" in text
    for words in ("refined", "Drift", "TAPSE", "atrial"):
        assert words not in text


def test_points_alone_have_no_ventricle():
    phantom = four_chamber_phantom("echo", frames=4, beats=0.2)
    points = Points("ab", phantom.line("left_atrium")[[0, -1]])
    text = paragraph(measure(track_speckles(phantom.view, points=points)))
    assert "2D echocardiography by speckle tracking [1]" in text
    assert "pairs of tracked points" in text
    assert "ventricle" not in text


def test_joined_views_say_once_what_they_share_and_name_what_they_do_not(cine):
    _, motion = cine
    text = paragraph(join_views([measure(motion, view="a4c"), measure(motion, view="a2c", end_systole=6)]))
    assert text.count("B-spline registration") == 1
    assert "end-systole was set by the user (two-chamber view)" in text
    assert "biplane discs" in text


def test_the_citation_file_has_this_release():
    assert f"\nversion: {__version__}\n" in (Path(__file__).parents[2] / "CITATION.cff").read_text()
