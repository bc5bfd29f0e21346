"""Remakes the tutorial's screenshots and the icons: `python -m Testing.harness.pictures`.

It clicks through the real panel on both phantoms, and renders Slicer's real views.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "CardiacMotion"))

import numpy as np
import pytest
from CardiacMotionSlicer.choices import POINTS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from PIL import Image, ImageDraw

from CardiacMotionLib.phantom import Heart

from .desktop import ROOT, Desktop
from .scene import close_scene
from .views import SliceView, ThreeDView

_PICTURES, _ICONS = ROOT / "docs" / "images", ROOT / "Resources" / "Icons"
_PANEL_WIDTH, _VIEW = 420, (420, 420)


def draw_icon(size=128, fine=4):
    """A bull's-eye whose rings turn against each other."""
    side = size * fine
    icon = Image.new("RGBA", (side, side))
    pen = ImageDraw.Draw(icon)
    for ring, (radius, colour) in enumerate(((0.48, "#b2182b"), (0.32, "#ef8a62"))):
        box = [side * (0.5 - radius)] * 2 + [side * (0.5 + radius)] * 2
        for start in range(30 * ring, 360, 60 + 30 * ring):
            pen.arc(box, start + 3, start + 57 + 30 * ring, colour, round(0.135 * side))
    pen.ellipse([side * 0.345] * 2 + [side * 0.655] * 2, "#2166ac")
    icon.resize((size, size), Image.LANCZOS).save(_ICONS / "CardiacMotion.png")


def grab_panel(desktop, sections):
    """Only those sections."""
    desktop.window.setFixedWidth(_PANEL_WIDTH)
    desktop.settle()
    desktop.window.setFixedHeight(desktop.window.heightForWidth(_PANEL_WIDTH) + 40)
    desktop.settle()
    top, bottom = desktop[sections[0]].geometry().top(), desktop[sections[1]].geometry().bottom()
    return Image.fromqpixmap(desktop.window.grab()).crop((0, top - 6, _PANEL_WIDTH, bottom + 6))


def side_by_side(pictures, path):
    sheet = Image.new(
        "RGB",
        (sum(each.width + 6 for each in pictures) - 6, max(each.height for each in pictures)),
        "#efefef",
    )
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (sum(each.width + 6 for each in pictures[:number]), 0))
    sheet.save(path, optimize=True)


def photograph(desktop, method, suffix):
    close_scene()
    views = [
        SliceView("Red", "Axial", _VIEW),
        SliceView("Green", "Coronal", _VIEW),
        ThreeDView((560, _VIEW[1])),
    ]
    views[2].node.SetBoxVisible(False)
    views[2].node.SetAxisLabelsVisible(False)
    desktop.click(f"phantom.{method}")
    thumbnail = views[method == "speckle"].picture()
    Image.fromarray(thumbnail).resize((160, 160), Image.LANCZOS).save(_ICONS / f"{method}.png", optimize=True)
    inputs = grab_panel(desktop, ("Images", "apply"))
    if method == "multiview":
        Choices().chosen(POINTS).SetDisplayVisibility(False)
        desktop.choose("Points", "None")
    desktop.click("apply")
    desktop.wait_until(lambda: not desktop["cancel"].isEnabled())
    (result,) = desktop.widget.logic.results()
    result.browser.SetSelectedItemNumber(result.summary["end_systolic_frame"] - 2)
    camera = views[2].renderer.GetActiveCamera()
    across, _, along = (FLIP * axis for axis in Heart().axes.T)
    camera.SetPosition(camera.GetFocalPoint() + camera.GetDistance() * (0.82 * across - 0.4 * along))
    camera.SetViewUp(along)
    camera.SetWindowCenter(0.35, 0.2)  # clear of the legend
    views[2].renderer.ResetCameraClippingRange()
    if not suffix:
        side_by_side([inputs, grab_panel(desktop, ("Results", "Results"))], _PICTURES / "panel.png")
    side_by_side(
        [Image.fromarray(np.array(view.picture())) for view in views], _PICTURES / f"views{suffix}.png"
    )
    for view in views:
        view.close()


if __name__ == "__main__":
    draw_icon()
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(patch, Path(scratch))
        desktop.open_panel()
        photograph(desktop, "speckle", "")
        photograph(desktop, "multiview", "-mri")
        desktop.close()
        assert not desktop.errors, desktop.errors
