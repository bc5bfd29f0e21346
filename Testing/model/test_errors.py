"""Options in messages."""

from CardiacMotionLib.model.errors import respell


def test_only_known_keywords_in_backticks_are_respelt():
    text = "`a`.nrrd has no spacing. Give `spacing`, or `time_axis` 2."
    assert respell(text, str.upper) == "`a`.nrrd has no spacing. Give SPACING, or TIME_AXIS 2."
