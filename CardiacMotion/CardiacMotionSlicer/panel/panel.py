"""Puts the steps together, and keeps them in step with the scene."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from ..choices import CURVES, LANDMARKS, MASK, POINTS, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.placing import interactionNode, selectionNode
from ..nodes.scene import Node, nodesOf
from ..nodes.sequences import browserOf
from .clicking import WallClicks
from .correcting import Correcting
from .current import CurrentResult
from .drawing import DrawingStep
from .form import Form, Widget
from .images import ImagesStep
from .job import Workers
from .results import ResultStep
from .running import RunSection
from .updating import Updates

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

        form, choices = Form(self._changed), self._choices
        self._form, self._workers = form, Workers()
        self.updates = Updates(logic, self._workers, self._changed)
        self._current = CurrentResult(logic, choices, self.updates)
        self.correcting = Correcting(form, self._current, self._workers, self._changed)
        self._images = ImagesStep(form, layout, logic, choices)
        self._clicks = WallClicks(form, logic, choices, self._images, self._changed)
        self._drawing = DrawingStep(form, layout, logic, choices, self._images, self._clicks, self._current)
        self.running = RunSection(
            form, layout, logic, choices, self._images, self._clicks, self._workers, self._changed
        )
        self._result = ResultStep(form, layout, logic, choices, self._current, self.correcting)
        form.follow(lambda: self._current.shown, self._makeRoom)
        layout.addStretch(1)
        self._observe(self._wanted())
        self._update()

    def setActive(self, active: bool) -> None:
        """Out of sight, the panel only lets go of removed nodes; its job goes on."""
        self._active = active
        if not active:
            self.correcting.finish()
        self._changed()

    def close(self) -> None:
        self._active = False
        self._stopWork()
        self._observe(set())
        self._clicks.close()
        self._result.close()
        self._timer.stop()

    def _stopWork(self, *_: Any) -> None:
        for part in (self.running, self.updates, self.correcting):
            part.stop()
        self._workers.close()

    def _makeRoom(self, result: object) -> None:
        """The first two steps fold away when a result appears, and open when none is left."""
        for step in (self._images, self._drawing):
            step.rows.widget.collapsed = result is not None

    def _changed(self, *_: Any) -> None:
        if self._active:
            self._schedule()

    def _schedule(self, *_: Any) -> None:
        self._timer.start(0)

    def _update(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            for part in (self._images, self._drawing, self._clicks, self._current, self.correcting):
                part.look()
            self._observe(self._wanted())
            self._form.update()

    def _wanted(self) -> set[Observation]:
        scene, choices = slicer.mrmlScene, self._choices
        nodes = [choices.node, interactionNode(), selectionNode(), *nodesOf("vtkMRMLSliceCompositeNode")]
        nodes += [*choices.views, *map(browserOf, choices.views)]
        if result := self._current.result:
            nodes += [result.node, result.browser, *result.images]
        if self.correcting.isOn:
            nodes += nodesOf("vtkMRMLSliceNode")
        events = {(node, vtkCommand.ModifiedEvent) for node in nodes if node}
        wanted: set[Observation] = {
            (scene, scene.NodeAddedEvent, self._changed),
            (scene, scene.NodeRemovedEvent, self._schedule),
            (scene, scene.EndBatchProcessEvent, self._schedule),
            (scene, scene.NodeRemovedEvent, self.running.stopIfInputIsGone),
            (scene, scene.StartCloseEvent, self._stopWork),
        }
        for node in filter(None, map(choices.chosen, (POINTS, WALL_POINTS, LANDMARKS, *CURVES.values()))):
            events |= {(node, each) for each in (node.PointPositionUndefinedEvent, node.PointRemovedEvent)}
            events |= {(node, each) for each in (node.PointPositionDefinedEvent, node.PointModifiedEvent)}
            events.add((node, node.PointEndInteractionEvent))
        if (mask := choices.chosen(MASK)) and mask.IsA("vtkMRMLSegmentationNode"):
            kind = slicer.vtkSegmentation
            events |= {(mask, each) for each in (kind.SegmentAdded, kind.SegmentRemoved)}
            events |= {(mask, each) for each in (kind.SegmentModified, kind.SourceRepresentationModified)}
        return wanted | {(node, event, self._changed) for node, event in events}

    def _observe(self, wanted: set[Observation]) -> None:
        for observation in self._observed.keys() - wanted:
            observation[0].RemoveObserver(self._observed.pop(observation))
        for node, event, callback in wanted - self._observed.keys():
            self._observed[node, event, callback] = node.AddObserver(event, callback)
