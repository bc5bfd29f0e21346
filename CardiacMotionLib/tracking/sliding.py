"""Tissue that moves through a slice.

A slice shows other tissue in each frame. A place in it is taken to show the tissue that started on the line
through that place along which the reference image does not change. So nothing is dropped or mismatched.
"""

import numpy as np

_LONGEST_SLIDE_MM = 25.0  # more than any base descends
LEAST_STRETCH = 0.4  # along such a line; keeps Newton's step finite near a fold


def slid(
    places: np.ndarray,
    normals: np.ndarray,
    along: np.ndarray,
    origins: np.ndarray,
    shifts: np.ndarray,
    stretch: np.ndarray | float = 1.0,
) -> np.ndarray:
    """A Newton step from `origins` to the points whose tissue the motion brings into the slices of `places`.

    The lines run `along` [n, 3], per mm of the slices' `normals`. `shifts` are the displacements at
    `origins`, and `stretch` is the motion's along the lines.
    """
    so_far = ((origins - places) * normals).sum(axis=-1)
    miss = ((origins + shifts - places) * normals).sum(axis=-1)
    slide = so_far - miss / np.maximum(stretch, LEAST_STRETCH)
    return places + np.clip(slide, -_LONGEST_SLIDE_MM, _LONGEST_SLIDE_MM)[:, None] * along
