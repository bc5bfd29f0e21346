"""A phantom with one slice from another breath-hold, whose shift is known exactly."""

from dataclasses import replace

from scipy import ndimage

PIXELS = (3, -2, 0)


def held(phantom, z):
    """That slice of the first view shows the heart `PIXELS` along its x and y from where it is."""
    voxels = phantom.views[0].voxels.copy()
    voxels[:, z] = ndimage.shift(voxels[:, z], (0, PIXELS[1], PIXELS[0]), order=0, mode="nearest")
    return replace(phantom, views=[replace(phantom.views[0], voxels=voxels), *phantom.views[1:]])
