"""The ventricle's fitted surfaces, kept so that measuring need not fit them again."""

from pathlib import Path

import numpy as np

from ...anatomy.anatomy import anatomy_of
from ...anatomy.axis import Axis
from ...anatomy.landmarks import Landmarks
from ...anatomy.outline import Outline
from ...model.mask import Mask

_FILE = "surfaces.npz"


def write_surfaces(folder: Path, mask: Mask) -> None:
    if (outline := anatomy_of(mask).fitted) is None:
        return
    plane = (
        np.empty((0, 3)) if outline.plane is None else np.vstack([outline.plane.origin, outline.plane.frame])
    )
    np.savez(
        folder / _FILE,
        shape=outline.shape,
        layers=outline.layers,
        drawn=outline.drawn,
        open_apex=outline.open_apex,
        plane=plane,
    )


def read_surfaces(folder: Path, mask: Mask) -> None:
    """Hand them to the mask's anatomy, if the folder has them."""
    if not (folder / _FILE).exists():
        return
    with (folder / _FILE).open("rb") as file, np.load(file) as saved:
        plane = Axis(saved["plane"][0], saved["plane"][1:]) if len(saved["plane"]) else None
        shape, open_apex = saved["shape"].item(), saved["open_apex"].item()
        anatomy_of(mask).adopt(Outline(shape, saved["layers"], saved["drawn"], open_apex, Landmarks(), plane))
