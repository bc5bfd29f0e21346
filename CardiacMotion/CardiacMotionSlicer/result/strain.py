"""What measuring adds to the scene: the wall coloured by strain, the bull's-eye, tables and plots."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from CardiacMotionLib.report.style import Headline, caption, headlines

from ..nodes.geometry import FLIP, imageOf
from ..tasks import Strain
from .parts import Result
from .result import MotionResult
from .tables import setCharts, setTable
from .wall import setCarriedMask, setWall


def setStrain(result: MotionResult, strain: Strain) -> None:
    """Replaces the result's earlier measurements."""
    measured = strain.measured
    with result.renewing("strain."):
        if measured.mesh is not None:
            setWall(result, strain)
        elif measured.motion.mask is not None:
            setCarriedMask(result, measured.motion.mask)
        setValues(result, strain)


def setValues(result: Result, strain: Strain) -> None:
    """The bull's-eye, the tables, the plots and the summary."""
    measured, summary = strain.measured, strain.summary
    if measured.shape is not None:
        _setBullseye(result, strain)
        _setRows(result, "summary", Headline._fields, headlines(summary))
    for file, table in strain.tables.items():
        _setRows(result, PurePath(file).stem, *table)
    setCharts(result, measured, strain.component)
    exact = {"landmarks": measured.options.plain()["landmarks"]}
    result.note(summary=summary, exact_options=exact, component=strain.component, caption=caption(measured))


def _setRows(result: Result, title: str, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        setTable(result, f"strain.table.{title}", dict(zip(names, zip(*rows, strict=True), strict=True)))


def _setBullseye(result: Result, strain: Strain) -> None:
    assert strain.bullseye is not None
    picture = result.ensure("strain.bullseye", "vtkMRMLVectorVolumeNode", "bull's-eye")
    picture.SetIJKToRASDirections(np.diag(FLIP))  # upright in an axial view
    picture.SetVoxelVectorType(picture.VoxelVectorTypeColorRGB)
    picture.SetAndObserveImageData(imageOf(strain.bullseye[None]))
    picture.CreateDefaultDisplayNodes()
