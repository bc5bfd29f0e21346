"""The moving wall, as a model."""

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals

from CardiacMotionLib.mechanics.mesh import WallMesh
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.report.meshes import wall_polydata
from CardiacMotionLib.report.style import LIMITS_PCT

from ..nodes.geometry import FLIP
from ..nodes.masks import surfaceOf
from ..nodes.scene import Node
from ..nodes.sequences import indexValues
from ..tasks import Strain
from .playing import modelOf, play
from .result import MotionResult

_COLOURING = "colouring"
_OUTLINE_COLOUR = (1.0, 0.4, 0.1)


def setWall(result: MotionResult, strain: Strain) -> None:
    mesh = strain.measured.mesh
    clock, palette, limit = result.transformSequence, strain.palette, LIMITS_PCT[strain.component]
    if clock is None or mesh is None or palette is None:
        return
    models = (_wall(mesh, row, strain.component, limit / len(palette)) for row in range(len(mesh.positions)))
    wall = play(result, "strain.wall", "wall", clock, indexValues(clock), models, _styleWall)
    colours = result.ensure("strain.colours", "vtkMRMLColorTableNode", "colours")
    changing = colours.StartModify()
    colours.SetTypeToUser()
    colours.SetHideFromEditors(False)  # or the Save dialog would leave it out
    colours.SetNumberOfColors(len(palette))
    for index, colour in enumerate(palette):
        colours.SetColor(index, str(index), *colour)
    colours.EndModify(changing)
    wall.GetDisplayNode().SetAndObserveColorNodeID(colours.GetID())
    wall.GetDisplayNode().SetScalarRange(-limit, limit)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(wall)
    legend.SetTitleText(f"{strain.component.capitalize()} (%)")
    legend.SetLabelFormat("%.0f")
    legend.SetVisibility2D(False)


def setCarriedMask(result: MotionResult, mask: Mask) -> None:
    """For a mask that is no ventricle: its surface under the transform, to judge the tracking by."""
    model = result.ensure("strain.mask", "vtkMRMLModelNode", "mask")
    model.SetAndObservePolyData(surfaceOf(mask))
    model.SetAndObserveTransformNodeID(result.transform and result.transform.GetID())
    if not model.GetDisplayNode():
        model.CreateDefaultDisplayNodes()
        model.GetDisplayNode().SetOpacity(0.3)
        _styleOutline(model.GetDisplayNode())


def _wall(mesh: WallMesh, row: int, component: str, halfStep: float) -> Node:
    surface = wall_polydata(mesh, row)
    surface.GetFieldData().Initialize()  # it says LPS
    vtk_to_numpy(surface.GetPoints().GetData())[:] *= FLIP
    # A saved colour table forgets its colour for NaN, so the table's first entry stands for that. Colouring
    # whole faces keeps a lost segment's rim from running through the colours in between.
    corners = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    limit = LIMITS_PCT[component]
    values = mesh.strain_pct[component][row][corners].mean(axis=1).clip(3 * halfStep - limit, limit)
    colouring = numpy_to_vtk(np.nan_to_num(values, nan=-limit), deep=True)
    colouring.SetName(_COLOURING)
    surface.GetCellData().AddArray(colouring)
    shaded = vtkPolyDataNormals()
    shaded.SetInputData(surface)
    shaded.SplittingOff()
    shaded.ConsistencyOff()
    shaded.Update()
    return modelOf(shaded.GetOutput())


def _styleWall(display: Node) -> None:
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetActiveScalar(_COLOURING, vtkDataObject.CELL)
    display.SetScalarVisibility(True)
    display.SetOpacity(0.6)  # points, paths and arrows lie inside the wall
    display.SetAmbient(0.45)
    display.SetDiffuse(0.6)
    # Little strain is nearly white, as is echo, so the outline has a display node and a colour of its own.
    outline = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelDisplayNode")
    outline.SetVisibility3D(False)
    _styleOutline(outline)
    display.GetDisplayableNode().AddAndObserveDisplayNodeID(outline.GetID())


def _styleOutline(display: Node) -> None:
    display.SetColor(_OUTLINE_COLOUR)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
