"""Step 2: what to follow. A wall, painted, clicked or chosen; landmarks; and points."""

from functools import partial

from slicer.i18n import tr as _

from CardiacMotionLib.io.labels import Segment
from CardiacMotionLib.model.errors import InputError

from ..choices import LANDMARKS, MASK, POINTS, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.drawn import noteFrames
from ..nodes.images import frameOnScreen, isLooseSlices, playsInTime, shownVolumes
from ..nodes.masks import addBlankMask, isBlank, maskNodes, segmentsOf
from ..nodes.placing import isPlacing, nextLabel, startPlacing, stopPlacing
from ..nodes.points import POINT_LIST, addPoints, addTemplate
from ..nodes.scene import Node, nameOf, nodesOf
from .chambers import addChambers
from .clicking import PROMPTS, WallClicks, missingLandmarks
from .current import CurrentResult
from .editor import openSegmentEditor
from .form import Form, Options, Rows, Widget, row
from .frames import drawnFrame, followedNodes, goToDrawnFrame
from .images import ImagesStep, named
from .settings import addSettings


class DrawingStep:
    def __init__(
        self,
        form: Form,
        layout: Widget,
        logic: MotionLogic,
        choices: Choices,
        images: ImagesStep,
        clicks: WallClicks,
        current: CurrentResult,
    ) -> None:
        self._form, self._logic, self._choices = form, logic, choices
        self._images, self._clicks, self._current = images, clicks, current
        self._segments: dict[str, Segment] = {}
        self._listed: object = None
        self.rows = rows = form.section(layout, "drawingStep", _("2. Drawing"))
        paint = form.button(
            "paintWall",
            _("Paint the wall"),
            _("Open the Segment Editor on the wall, which is made if there is none."),
            self._paint,
            enabled=lambda: bool(choices.views),
        )
        rows.add(row(paint, clicks.button(), even=True))
        clicks.addControls(rows)
        self._addMask(rows)
        self._addTrust(rows)
        self._addPointLists(rows)
        self._addReferenceFrame(rows)
        addChambers(form, rows, logic, choices, lambda: self._segments)
        addSettings(form, rows, choices)

    def look(self) -> None:
        mask = self._choices.chosen(MASK)
        # Listing a label map's values reads all its voxels.
        image = mask and mask.IsA("vtkMRMLVolumeNode") and mask.GetImageData()
        version = image and image.GetMTime()
        if not version or version != self._listed:
            self._segments, self._listed = segmentsOf(mask) if mask else {}, version

    def _addMask(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        mask = form.choice(
            "mask",
            _("A segmentation or label map of the wall, drawn on the reference frame."),
            lambda: [(_("None"), None), *named(maskNodes())],
            partial(choices.chosen, MASK),
            self._chooseMask,
        )
        rows.add(mask, _("Mask"))
        segment = form.choice(
            "segment",
            _("The part of the mask that is the left ventricle's wall."),
            self._segmentOptions,
            lambda: choices["segment"],
            partial(choices.__setitem__, "segment"),
        )
        form.group(rows, visible=lambda: bool(self._segments)).add(segment, _("Segment"))

    def _chooseMask(self, node: Node | None) -> None:
        self._choices.choose(MASK, node)
        self._choices["trustMask"] = None

    def _addTrust(self, rows: Rows) -> None:
        choices = self._choices
        trust = self._form.check(
            "trustMask",
            _("Trust the mask"),
            _("Go on with a mask that seems not to fit the images. The verdict then says so."),
            lambda: bool(choices["trustMask"]),
            partial(choices.__setitem__, "trustMask"),
        )
        self._form.group(rows, visible=lambda: bool(choices.chosen(MASK) or choices["trustMask"])).add(trust)

    def _segmentOptions(self) -> Options:
        options: list[tuple[str, str | None]] = [(_("The only one, or the myocardium"), None)]
        options += [(each.name or key, key) for key, each in self._segments.items()]
        if len(self._segments) > 1:
            options.append((_("All together"), "all"))
        return options

    def _addPointLists(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        clicks = self._listChoice(WALL_POINTS, _("The apex, the base, and points on the endocardium."))
        form.group(rows, visible=lambda: not choices.chosen(MASK)).add(clicks, _("Wall clicks"))

        tip = _("Apex, base and anterior RV insertion. They name the 17 segments.")
        place = self._placeButton(LANDMARKS, _("Click the landmarks, or show those there are for dragging."))
        rows.add(row(self._listChoice(LANDMARKS, tip), place), _("Landmarks"))
        rows.add(form.note("promptLandmarks", self._landmarkPrompt))

        tip = _("Points of the reference frame that get trajectories.")
        place = self._placeButton(POINTS, _("Click in the views to place points."))
        rows.add(row(self._listChoice(POINTS, tip), place), _("Points"))
        prompt = _("Click on the wall, at each point to follow.")
        rows.add(form.note("promptPoints", lambda: prompt if isPlacing(choices.chosen(POINTS)) else ""))

    def _listChoice(self, role: str, tip: str) -> Widget:
        return self._form.choice(
            role,
            tip,
            lambda: [(_("None"), None), *named(self._pointLists())],
            partial(self._choices.chosen, role),
            partial(self._choices.choose, role),
        )

    def _pointLists(self) -> list[Node]:
        moving = {result.movingPoints for result in self._logic.results()}
        return [node for node in nodesOf(POINT_LIST) if node not in moving and not node.GetHideFromEditors()]

    def _placeButton(self, role: str, tip: str) -> Widget:
        def toggle() -> None:
            if isPlacing(self._choices.chosen(role)):
                stopPlacing()
            elif role == LANDMARKS:
                self._placeLandmarks()
            else:
                self._placePoints()

        button = self._form.button(f"place{role}", "", tip, toggle)
        return self._form.bind(
            button, text=lambda: _("Done") if isPlacing(self._choices.chosen(role)) else _("Place")
        )

    def _placePoints(self) -> None:
        choices = self._choices
        if not choices.chosen(POINTS):
            choices.choose(POINTS, addTemplate("Points"))
        goToDrawnFrame(choices)
        startPlacing(choices.chosen(POINTS))

    def _placeLandmarks(self) -> None:
        """Shows those that there are, and asks for the others."""
        choices, result = self._choices, self._current.result
        if not choices.landmarkLists and result and (measuredWith := result.options.get("landmarks")):
            choices.choose(LANDMARKS, addPoints(measuredWith, "Landmarks"))
            noteFrames(choices.chosen(LANDMARKS), [result.facts["reference_frame"]])
        if not choices.chosen(LANDMARKS) and (missing := missingLandmarks(choices)):
            choices.choose(LANDMARKS, addTemplate("Landmarks", missing, fixed=True))
        goToDrawnFrame(choices)
        if result:
            result.showAligned(True)  # landmarks are measured with, and so belong where the wall is
            result.showFrame(result.facts["reference_frame"])
        for node in choices.landmarkLists:
            node.SetLocked(False)
            node.SetDisplayVisibility(True)
        if (node := choices.chosen(LANDMARKS)) and nextLabel(node):
            startPlacing(node)

    def _landmarkPrompt(self) -> str:
        node = self._choices.chosen(LANDMARKS)
        if isPlacing(node):
            return PROMPTS.get(nextLabel(node) or "", "")
        shown = any(each.GetDisplayVisibility() for each in self._choices.landmarkLists)
        return _("Drag the landmarks, then measure again.") if shown and self._current.facts else ""

    def _addReferenceFrame(self, rows: Rows) -> None:
        def automatic() -> str:
            frame = drawnFrame(followedNodes(self._choices))
            if frame is None:
                return _("On screen ({frame})").format(frame=self._images.onScreen)
            return _("As drawn ({frame})").format(frame=frame)

        tip = _("The frame on which the wall and the points were drawn, from 0.")
        box = self._images.frameBox("referenceFrame", tip, _("Automatic"))
        rows.add(self._form.bind(box, specialValueText=automatic), _("Reference frame"))

    def _paint(self) -> None:
        choices = self._choices
        images = choices.views[0]
        if isLooseSlices(images) and not playsInTime(images):
            message = _("{name} holds loose slices, which cannot be painted. Load them with “DICOM folder…”.")
            raise InputError(message.format(name=nameOf(images)))
        stopPlacing()
        self._images.show(images)
        (volume,) = shownVolumes([images])
        if self._clicks.areTheWall and choices.placedPoints(WALL_POINTS) and not self._clicks.problem:
            self._clicks.build()
        mask = choices.chosen(MASK)
        if not (mask and mask.IsA("vtkMRMLSegmentationNode")):
            mask = addBlankMask(volume, "Wall")
            choices.choose(MASK, mask)
        goToDrawnFrame(choices)
        if isBlank(mask):
            noteFrames(mask, [frameOnScreen(images)])
        openSegmentEditor(mask, volume, choices["segment"])
