"""A real MRML scene with Slicer's module logics, on the slicer-core wheel."""

from contextlib import contextmanager
from functools import cache

import slicer
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

MODULES = (
    "Colors",
    "Volumes",
    "Sequences",
    "Markups",
    "Segmentations",
    "Transforms",
    "Models",
    "Tables",
    "Plots",
)


@cache
def application_logic():
    """Starts `slicer.mrmlScene` on the first call. The wheel has no colour files, which logs one error."""
    scene = slicer.mrmlScene = slicer.vtkMRMLScene()
    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(scene)
    # Without these two, no .mrb loads.
    scene.SetCacheManager(slicer.vtkCacheManager())
    scene.SetDataIOManager(slicer.vtkDataIOManager())
    scene.GetDataIOManager().SetCacheManager(scene.GetCacheManager())
    application.logics = []  # the application logic holds only weak references
    for name in MODULES:
        stem = {"Colors": "Color", "Transforms": "Transform", "Segmentations": "SegmentationsModule"}.get(
            name, name
        )
        logic = getattr(slicer, f"vtkSlicer{stem}Logic")()
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(scene)
        application.SetModuleLogic(name, logic)
        application.logics.append(logic)
    return application


def close_scene():
    application_logic()
    slicer.mrmlScene.Clear(False)


def save_and_reload(path):
    """Saves the scene as a .mrb, closes it and opens the file. Any message for the user fails."""
    messages = slicer.vtkMRMLMessageCollection()
    assert slicer.mrmlScene.WriteToMRB(str(path), None, messages), messages.GetAllMessagesAsString()
    assert not messages.GetNumberOfMessages(), messages.GetAllMessagesAsString()
    close_scene()
    assert slicer.mrmlScene.ReadFromMRB(str(path), True, messages), messages.GetAllMessagesAsString()


@contextmanager
def logged_problems():
    """A list that, after the block, holds VTK's errors and warnings."""
    problems, earlier, log = [], vtkOutputWindow.GetInstance(), vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(log)
    try:
        yield problems
    finally:
        vtkOutputWindow.SetInstance(earlier)
        problems += [entry for entry in log.GetOutput().split("\n\n") if entry.strip()]
