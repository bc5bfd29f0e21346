import numpy as np

from CardiacMotionLib import read_mask
from CardiacMotionLib.io.tables import write_table


def test_clicks_become_a_mask_that_replaces_nothing_silently(
    run, refused, small_phantoms, examples, tmp_path
):
    phantom = small_phantoms["echo"]
    lining = phantom.heart.surface(0, np.array([0.1, 0.45, 0.8])[:, None], (0, 180)).reshape(-1, 3)
    labels = ("apex", "base", *"abcdef")
    positions = np.vstack([phantom.landmarks.positions[:2], lining])
    points, output, image = tmp_path / "clicks.csv", tmp_path / "wall.nrrd", examples / "echo.seq.nrrd"
    write_table(points, ("label", "x_lps_mm", "y_lps_mm", "z_lps_mm"), zip(labels, *positions.T, strict=True))
    command = ("wall", image, "--points", points, "--output")

    assert run(*command, output, "--thickness", 10).exit_code == 0
    fitted, true = read_mask(output).voxels, phantom.mask.voxels
    assert (fitted & true).sum() / (fitted | true).sum() > 0.93
    assert "--overwrite" in refused(*command, output)
    assert "the image itself" in refused(*command, image, "--overwrite")
    assert run(*command, output, "--overwrite", "--thickness", 5).exit_code == 0
    assert 0.4 < read_mask(output).voxels.sum() / fitted.sum() < 0.5
