"""Slicer's real slice and 3D views, rendered offscreen."""

import os

import numpy as np
import slicer
from CardiacMotionSlicer.nodes.scene import nodesOf
from slicer.util import arrayFromVTKMatrix
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import reference, vtkCommand
from vtkmodules.vtkRenderingCore import (
    vtkActor2D,
    vtkImageMapper,
    vtkRenderer,
    vtkRenderWindow,
    vtkRenderWindowInteractor,
    vtkWindowToImageFilter,
)

from .scene import application_logic


class _View:
    def __init__(self, size):
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
        self.renderer = vtkRenderer()
        self.window = vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtkRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)

    def _display(self, node, factory, managers):
        factory.SetMRMLApplicationLogic(application_logic())
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def close(self):
        if not self.logic.GetMRMLScene():
            return
        self.managers.SetMRMLDisplayableNode(None)
        self.logic.SetMRMLScene(None)
        for node in nodesOf("vtkMRMLNode"):
            if node.GetSingletonTag() == self.node.GetSingletonTag():
                slicer.mrmlScene.RemoveNode(node)
        self.window.Finalize()

    def picture(self):
        """RGB [row, column, 3]."""
        self.window.Render()
        grab = vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.Update()
        width, height = self.window.GetSize()
        return np.array(vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())).reshape(height, width, 3)[
            ::-1
        ]


class SliceView(_View):
    def __init__(self, name, orientation, size=(400, 400)):
        super().__init__(size)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(slicer.mrmlScene)
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application_logic())
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.node = self.logic.AddSliceNode(name)
        self.node.SetDefaultOrientation(orientation)
        self.node.SetOrientation(orientation)
        self.logic.ResizeSliceNode(*size)
        self._image = vtkImageMapper()
        self._image.SetColorWindow(255)
        self._image.SetColorLevel(127.5)
        actor = vtkActor2D()
        actor.SetMapper(self._image)
        self.renderer.AddViewProp(actor)  # before the managers' actors, which it would cover
        self._display(
            self.node,
            slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(),
            (
                "vtkMRMLModelSliceDisplayableManager",
                "vtkMRMLSegmentationsDisplayableManager2D",
                "vtkMRMLMarkupsDisplayableManager",
            ),
        )

    def click(self, ras):
        """Moves the slice to a position, and clicks there."""
        self.node.JumpSliceByCentering(*ras)
        self.click_in_plane(ras)

    def click_in_plane(self, ras):
        """Clicks with the left button on the pixel that lies over a position."""
        for kind in (
            vtkCommand.MouseMoveEvent,
            vtkCommand.LeftButtonPressEvent,
            vtkCommand.LeftButtonReleaseEvent,
        ):
            self._send(kind, ras)

    def drag(self, start, end, meanwhile=lambda: None):
        """`meanwhile` is called while the button is down."""
        self._send(vtkCommand.MouseMoveEvent, start)
        self._send(vtkCommand.LeftButtonPressEvent, start)
        self._send(vtkCommand.MouseMoveEvent, end, moved=True)
        meanwhile()
        self._send(vtkCommand.LeftButtonReleaseEvent, end, moved=True)

    def distance(self, ras):
        """Of positions from the slice, in millimetres."""
        to_ras = arrayFromVTKMatrix(self.node.GetSliceToRAS())
        return np.abs((ras - to_ras[:3, 3]) @ to_ras[:3, 2])

    def _send(self, kind, ras, moved=False):
        to_ras = arrayFromVTKMatrix(self.node.GetXYToRAS())
        x, y = np.rint(np.linalg.solve(to_ras, (*ras, 1))[:2]).astype(int).tolist()
        width, height = self.window.GetSize()
        assert 0 <= x < width, "out of sight"
        assert 0 <= y < height, "out of sight"
        event = slicer.vtkMRMLInteractionEventData()
        event.SetType(kind)
        event.SetRenderer(self.renderer)
        event.SetViewNode(self.node)
        event.SetDisplayPosition((x, y))
        event.SetWorldPosition((to_ras @ (x, y, 0, 1))[:3], True)
        event.SetMouseMovedSinceButtonDown(moved)
        markups = self.managers.GetDisplayableManagerByClassName("vtkMRMLMarkupsDisplayableManager")
        if markups.CanProcessInteractionEvent(event, reference(0.0)):
            markups.ProcessInteractionEvent(event)

    def picture(self):
        self._image.SetInputConnection(self.logic.GetImageDataConnection())
        return super().picture()


class ThreeDView(_View):
    def __init__(self, size=(400, 400)):
        super().__init__(size)
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLApplicationLogic(application_logic())
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.node = self.logic.AddViewNode("1")
        self._display(
            self.node,
            slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance(),
            (
                "vtkMRMLCameraDisplayableManager",
                "vtkMRMLViewDisplayableManager",
                "vtkMRMLModelDisplayableManager",
                "vtkMRMLMarkupsDisplayableManager",
                "vtkMRMLColorLegendDisplayableManager",
            ),
        )
