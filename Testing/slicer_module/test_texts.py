"""The panel and the console each speak their own words."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QAbstractButton, QGroupBox, QLabel, QWidget

from CardiacMotionLib import InputError
from Testing.io.builders import change, echo_loop, save, stored


@pytest.fixture
def uncalibrated(echo, tmp_path):
    loop = echo_loop(stored(echo.views[0].planes()[30], np.uint8, 255))
    return save(change(loop, SequenceOfUltrasoundRegions=None), tmp_path / "bare.dcm")


def test_a_message_names_the_panels_control_or_the_consoles_argument(desktop, logic, uncalibrated):
    desktop.path = uncalibrated
    desktop.click("loadFile")
    assert "“Spacing”" in desktop.errors.pop()
    desktop.enter("spacing", 0.5)
    desktop.click("loadFile")
    assert "0.5 × 0.5 mm" in desktop["description"].text()
    assert desktop.dialog_folders == ["", str(uncalibrated.parent)]
    with pytest.raises(InputError, match=r"^frameTimeMs= is -1"):
        logic.loadImages(uncalibrated, frameTimeMs=-1)


def test_every_text_is_translated_and_none_names_a_flag(desktop, measured):
    desktop.translation = "«{}»".format
    desktop.widget.onReload()
    texts = []
    for widget in desktop.window.findChildren(QWidget):
        texts.append(widget.toolTip())
        if isinstance(widget, QGroupBox):
            texts.append(widget.title())
        elif isinstance(widget, QLabel | QAbstractButton):
            texts.append(widget.text())
    from_library = {desktop[name].text() for name in ("values", "caption", "remarks", "doubts")}
    assert len(set(texts)) > 80
    assert [text for text in set(texts) - from_library if text and "«" not in text] == []
    assert [text for text in texts if re.search(r"--\w|`", text)] == []
