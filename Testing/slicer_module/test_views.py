"""What Slicer's real views draw of a result."""

import numpy as np
from CardiacMotionSlicer.nodes.geometry import FLIP
from slicer.util import arrayFromVTKMatrix

from Testing.harness.scene import save_and_reload
from Testing.harness.views import SliceView, ThreeDView


def test_the_outline_follows_the_wall_and_rejected_segments_are_grey_after_a_reload(
    logic, add, tagged, tmp_path
):
    views, mask, points, landmarks = add(tagged)
    for node in (mask, points, landmarks):
        node.SetDisplayVisibility(False)
    logic.measureStrain(logic.registerViews(views, mask=mask), landmarks=landmarks, endSystole=4)
    save_and_reload(tmp_path / "scene.mrb")
    (result,), slices, space = logic.results(), SliceView("Red", "Axial"), ThreeDView()
    logic.showResult(result)
    result.browser.SetSelectedItemNumber(4)

    rows, columns = np.nonzero(np.abs(slices.picture() - np.array([255, 102, 25])).max(axis=-1) < 10)
    xy = np.column_stack([columns, 399 - rows, 0 * rows, 1 + 0 * rows])
    outline = FLIP * (xy @ arrayFromVTKMatrix(slices.node.GetXYToRAS()).T)[:, :3]
    grid = np.meshgrid([0.0, 1.0], np.linspace(0, 1, 60), np.arange(0, 360, 3.0))
    walls = tagged.truth(tagged.heart.surface(*map(np.ravel, grid)))
    miss = [np.linalg.norm(outline[::20, None] - wall, axis=-1).min(axis=1).mean() for wall in walls[[0, 4]]]
    assert miss[1] < 1.2 < 2 < miss[0]

    def reddish():
        red, _, blue = np.moveaxis(space.picture()[:, :300].astype(int), -1, 0)  # less the legend
        return (red > blue + 15).sum()

    coloured = reddish()
    logic.measureStrain(result, rejected=range(1, 18))
    assert reddish() < 0.02 * coloured > 100
    slices.close()
    space.close()
