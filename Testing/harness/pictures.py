"""Remakes the tutorial's screenshots and the icons: `python -m Testing.harness.pictures`.

It clicks through the real panel on both phantoms, and renders Slicer's real views.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "CardiacMotion"))

import numpy as np
import pytest
from CardiacMotionSlicer.choices import LANDMARKS, POINTS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.scene import nodesOf
from PIL import Image, ImageDraw
from PySide6.QtCore import QPoint
from slicer.util import arrayFromMarkupsControlPoints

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


def grab_panel(desktop, last):
    """From its top down to the control named `last`."""
    desktop.fit_window(_PANEL_WIDTH)
    bottom = desktop[last].mapTo(desktop.window, QPoint(0, desktop[last].height())).y()
    return Image.fromqpixmap(desktop.window.grab()).crop((0, 0, _PANEL_WIDTH, bottom + 4))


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
    inputs = grab_panel(desktop, "apply")
    if method == "multiview":
        Choices().chosen(POINTS).SetDisplayVisibility(False)
        desktop.choose("Points", "None")
    desktop.apply()
    (result,) = desktop.widget.logic.results()
    result.browser.SetSelectedItemNumber(result.summary["end_systolic_frame"] - 2)
    camera = views[2].renderer.GetActiveCamera()
    across, _, along = (FLIP * axis for axis in Heart().axes.T)
    camera.SetPosition(camera.GetFocalPoint() + camera.GetDistance() * (0.82 * across - 0.4 * along))
    camera.SetViewUp(along)
    camera.SetWindowCenter(0.35, 0.2)  # clear of the legend
    views[2].renderer.ResetCameraClippingRange()
    if not suffix:
        side_by_side([inputs, grab_panel(desktop, "resultStep")], _PICTURES / "panel.png")
    side_by_side(
        [Image.fromarray(np.array(view.picture())) for view in views], _PICTURES / f"views{suffix}.png"
    )
    if suffix:
        photograph_correction(desktop, views[0])
    for view in views:
        view.close()


def photograph_correction(desktop, view):
    """The handles, and the outline after one of them was dragged."""
    desktop.click("correct")
    pictures = [np.array(view.picture())]
    handles = arrayFromMarkupsControlPoints(desktop.widget.panel.correcting.handles.node)
    handles = handles[view.distance(handles) < 0.01]
    outward = handles - handles.mean(axis=0)
    furthest = np.linalg.norm(outward, axis=1).argmax()
    view.drag(handles[furthest], handles[furthest] + 0.15 * outward[furthest])
    desktop.settle()
    pictures.append(np.array(view.picture()))
    side_by_side(list(map(Image.fromarray, pictures)), _PICTURES / "views-correct.png")


def photograph_clicks(desktop):
    """The wall's preview on the tagged phantom."""
    close_scene()
    planes = (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal"))
    views = [SliceView(name, orientation, _VIEW) for name, orientation in planes]
    phantom = desktop.widget.logic.loadPhantom("multiview")
    Choices().hideDrawn()
    Choices().choose(POINTS)
    Choices().choose(LANDMARKS)
    desktop.click("clickWall")
    apex, base, insertion = FLIP * phantom.truth.landmarks.positions
    views[1].click_in_plane(apex)
    views[1].click_in_plane(base)
    views[0].click_in_plane(insertion)
    desktop.click("clickWall")
    desktop.wait_until(lambda: any("preview" in node.GetName() for node in nodesOf("vtkMRMLModelNode")))
    side_by_side(
        [Image.fromarray(np.array(view.picture())) for view in views], _PICTURES / "views-clicks.png"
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
        photograph_clicks(desktop)
        desktop.close()
        assert not desktop.errors, desktop.errors
