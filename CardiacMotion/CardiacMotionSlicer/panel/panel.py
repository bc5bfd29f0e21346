"""Puts the sections together, and keeps them in step with the scene."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from ..choices import LANDMARKS, MASK, POINTS, RESULT, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.points import interactionNode, selectionNode
from ..nodes.scene import Node
from ..nodes.sequences import browserOf
from .form import Form, Widget
from .images import ImagesSection
from .results import ResultsSection
from .running import RunSection
from .settings import addSettings
from .tissue import TissueSection

Observation = tuple[Node, int, Callable[..., None]]


class Panel:
    def __init__(self, layout: Widget, logic: MotionLogic) -> None:
        self._choices = Choices()
        self._active = True
        self._observed: dict[Observation, int] = {}
        # Events come in bursts and at unsafe moments, as during an import, so updates wait for idle.
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._update)

        self._form = Form(self._changed)
        self._images = ImagesSection(self._form, layout, logic, self._choices)
        self._tissue = TissueSection(self._form, layout, logic, self._choices)
        addSettings(self._form, layout, self._choices)
        self.running = RunSection(self._form, layout, logic, self._choices, self._images, self._changed)
        ResultsSection(self._form, layout, logic, self._choices)
        layout.addStretch(1)
        self._observe(self._wanted())
        self._update()

    def setActive(self, active: bool) -> None:
        """Out of sight, the panel only lets go of removed nodes; its job goes on."""
        self._active = active
        self._changed()

    def close(self) -> None:
        self._active = False
        self.running.stop()
        self._timer.stop()
        self._observe(set())

    def _changed(self, *_: Any) -> None:
        if self._active:
            self._schedule()

    def _schedule(self, *_: Any) -> None:
        self._timer.start(0)

    def _update(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self._images.look()
            self._tissue.look()
            self._observe(self._wanted())
            self._form.update()

    def _wanted(self) -> set[Observation]:
        scene, choices = slicer.mrmlScene, self._choices
        nodes = [choices.node, interactionNode(), selectionNode(), choices.chosen(RESULT)]
        nodes += [*choices.views, *map(browserOf, choices.views)]
        events = {(node, vtkCommand.ModifiedEvent) for node in nodes if node}
        wanted: set[Observation] = {
            (scene, scene.NodeAddedEvent, self._changed),
            (scene, scene.NodeRemovedEvent, self._schedule),
            (scene, scene.EndBatchProcessEvent, self._schedule),
            (scene, scene.NodeRemovedEvent, self.running.stopIfInputIsGone),
            (scene, scene.StartCloseEvent, self.running.stop),
        }
        for node in filter(None, map(choices.chosen, (POINTS, WALL_POINTS, LANDMARKS))):
            events |= {(node, each) for each in (node.PointPositionUndefinedEvent, node.PointRemovedEvent)}
            events.add((node, node.PointPositionDefinedEvent))
            wanted.add((node, node.PointPositionDefinedEvent, self._tissue.onPlaced))
        if (mask := choices.chosen(MASK)) and mask.IsA("vtkMRMLSegmentationNode"):
            kind = slicer.vtkSegmentation
            events |= {
                (mask, each) for each in (kind.SegmentAdded, kind.SegmentRemoved, kind.SegmentModified)
            }
        return wanted | {(node, event, self._changed) for node, event in events}

    def _observe(self, wanted: set[Observation]) -> None:
        for observation in self._observed.keys() - wanted:
            observation[0].RemoveObserver(self._observed.pop(observation))
        for node, event, callback in wanted - self._observed.keys():
            self._observed[node, event, callback] = node.AddObserver(event, callback)
