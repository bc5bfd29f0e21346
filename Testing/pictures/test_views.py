"""The picture of `info`, and the pixel axes that clicks are read from."""

import numpy as np
import pytest
from PIL import Image

from CardiacMotionLib import Grid, InputError
from CardiacMotionLib.io.source import Source
from CardiacMotionLib.pictures.panels import Cut, Panel, new_sheet
from CardiacMotionLib.pictures.views import write_views_picture


def source(voxels, spacing):
    return Source("view", Grid(voxels.shape[:0:-1], spacing), len(voxels), lambda: voxels)


@pytest.mark.parametrize("across", range(3))
def test_a_voxel_lies_at_its_ticks_and_under_its_dot(across):
    grid, volume, index = Grid((40, 50, 60), (1, 2, 1.5)), np.zeros((60, 50, 40)), np.array([20, 30, 40])
    volume[39:42, 29:32, 19:22] = 1
    cut = Cut(np.s_[15:55, 12:45, 5:35], across, index[across])
    panel = Panel(volume, grid, cut, 600)
    panel.add_dot(index, "#ff0000")
    panel.paste_into(sheet := new_sheet(600, 600), (0, 0), "")
    pixels = np.asarray(sheet).astype(int)
    y, x = np.argwhere((pixels == (255, 0, 0)).all(axis=-1)).mean(axis=0).round().astype(int)
    assert (pixels[y + 7, x] > 200).all()
    assert (pixels[y, x - 7] > 200).all()

    is_black = (pixels == 0).all(axis=-1)
    bottom = np.flatnonzero(is_black.sum(axis=1) > 150)[-1]
    left = np.flatnonzero(is_black.sum(axis=0) > 150)[0]
    assert np.abs(np.flatnonzero(is_black[bottom + 3]) - x).min() <= 1
    assert np.abs(np.flatnonzero(is_black[:, left - 3]) - y).min() <= 1


def test_every_view_and_the_chosen_frame_are_shown(tmp_path):
    rng = np.random.default_rng(0)
    shapes = {(3, 1, 40, 50): (1, 1, 1), (70, 5, 30, 30): (12, 12, 30), (3, 20, 22, 24): (1, 1, 1)}
    views = [source(rng.random(shape), spacing) for shape, spacing in shapes.items()]

    def drawn(chosen, frame):
        write_views_picture(tmp_path / "views.png", chosen, frame)
        with Image.open(tmp_path / "views.png") as picture:
            return np.asarray(picture)

    assert len(drawn(views, 0)) == sum(len(drawn([view], 0)) for view in views)
    assert (drawn(views[:1], 0) != drawn(views[:1], 2)).mean() > 0.1
    with pytest.raises(InputError, match="frames 0 to 2"):
        drawn(views, 3)
