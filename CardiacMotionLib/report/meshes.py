"""The moving wall for VTK, ParaView and Slicer."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..mechanics.measurements import Measurements
from ..mechanics.mesh import WallMesh


def wall_polydata(mesh: WallMesh, row: int) -> Any:
    """A vtkPolyData in LPS, with the mesh's values as point arrays; strains are `<component>_pct`."""
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

    points, faces, surface, space = vtkPoints(), vtkCellArray(), vtkPolyData(), vtkStringArray()
    points.SetData(numpy_to_vtk(mesh.positions[row], deep=True))
    triangles = mesh.faces[:, [0, 1, 2, 0, 2, 3]].astype(np.int32).reshape(-1, 3)
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)].ravel()
    faces.SetData(3, numpy_to_vtk(triangles, deep=True))
    surface.SetPoints(points)
    surface.SetPolys(faces)
    arrays = {f"{name}_pct": values[row] for name, values in mesh.strain_pct.items()}
    arrays |= {name: values[row] for name, values in mesh.quality.items()}
    arrays |= {"segment": mesh.segment.astype(np.uint8), "reliable": mesh.reliable.astype(np.uint8)}
    for name, values in arrays.items():
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        surface.GetPointData().AddArray(array)
    space.SetName("SPACE")  # where Slicer looks for a model's coordinate system
    space.InsertNextValue("LPS")
    surface.GetFieldData().AddArray(space)
    return surface


def write_meshes(folder: Path, measured: Measurements) -> None:
    """wall/frame_000.vtp and so on, and wall.pvd, which lists them by time, or else by frame."""
    if measured.mesh is None:
        return
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    motion = measured.motion
    (folder / "wall").mkdir()
    writer = vtkXMLPolyDataWriter()
    writer.WriteToOutputStringOn()  # VTK only logs a failed write, where Python raises
    writer.SetCompressionLevel(1)
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    for row, frame in enumerate(motion.frames):
        name = f"wall/frame_{frame:03d}.vtp"
        writer.SetInputData(wall_polydata(measured.mesh, row))
        writer.Write()
        (folder / name).write_text(writer.GetOutputString(), encoding="utf-8")
        time = frame if motion.times_ms is None else motion.times_ms[row]
        ElementTree.SubElement(collection, "DataSet", timestep=f"{time:g}", file=name)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(folder / "wall.pvd", encoding="utf-8", xml_declaration=True)
