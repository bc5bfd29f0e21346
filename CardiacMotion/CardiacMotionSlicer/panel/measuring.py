"""The controls that measure a result again, and open its plots and tables."""

from functools import partial
from typing import Any

import slicer
from slicer.i18n import tr as _

from CardiacMotionLib.anatomy.segments import segments_in
from CardiacMotionLib.mechanics.deformation import COMPONENTS
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.view import APICAL_WALLS
from CardiacMotionLib.report.style import LAYER_NAMES, MEASURE_NAMES

from .. import viewing
from ..choices import Choices
from ..nodes.scene import Node
from ..result.tables import segmentTitle
from .current import CurrentResult
from .form import Form, Options, Rows, Widget, row
from .frames import isFrameMeant
from .naming import addViewControls


class MeasuringOptions:
    def __init__(self, form: Form, parent: Rows, choices: Choices, current: CurrentResult) -> None:
        self._form, self._choices, self._current = form, choices, current
        rows = form.group(parent, visible=lambda: bool(current.result and current.summary))
        sections = form.group(rows, visible=lambda: current.isSection)
        addViewControls(form, sections, "option.", self._naming, current.measure, canUnname=False)
        self._addInstant(rows, "end_diastole", "end_diastolic_frame", _("End-diastole"))
        self._addInstant(rows, "end_systole", "end_systolic_frame", _("End-systole"))
        self._addBeat(form.group(rows, visible=lambda: (current.summary.get("beat_count") or 0) > 1))
        self._addStrain(form.group(rows, visible=lambda: current.hasWall))
        self._addRejected(form.group(rows, visible=lambda: current.hasSegments))
        tip = _("Open a plot or a table beside the views.")
        opening = form.choice("show", tip, self._openable, lambda: None, self._open)
        form.group(parent, visible=lambda: bool(current.summary)).add(opening, _("Open"))
        tip = _("Measure with the landmarks now chosen in step 2.")
        parent.add(
            form.button(
                "measure", _("Measure again"), tip, self._remeasure, visible=lambda: bool(current.result)
            )
        )

    def _naming(self, name: str) -> Any:
        return (self._current.summary | self._current.wanted).get(name)

    def _addInstant(self, parent: Rows, name: str, found: str, label: str) -> None:
        """The box holds the frame in use, be it automatic, so that its arrows step from there."""
        form, current = self._form, self._current

        def limits() -> tuple[int, int]:
            start, stop = current.facts.get("frames", (0, 1))
            return start, stop - 1

        def use(frame: int | None) -> None:
            result = current.result
            if frame is None:
                current.measure(name, None, then=lambda: result.showFrame(result.summary[found]))
            else:
                current.measure(name, frame)
                result.showFrame(frame)

        def inUse() -> int | None:
            wanted = current.wanted.get(name)
            return current.summary.get(found) if wanted is None else wanted

        def useFrameOnScreen() -> None:
            if (frame := current.result.frameOnScreen) is None:
                raise InputError(_("The frame on screen was not tracked. Go to one that was."))
            use(frame)

        box = form.number(name, _("The frame, from 0."), inUse, use, limits)
        shown = form.button(f"{name}.shown", _("This frame"), _("Use the frame on screen."), useFrameOnScreen)
        automatic = form.button(
            f"{name}.automatic",
            _("Automatic"),
            _("Take the frame from the cavity's size."),
            partial(use, None),
            enabled=lambda: current.option(name) is not None,
        )
        rows = form.group(parent, visible=lambda: current.summary.get(found) is not None)
        rows.add(row(box, shown, automatic), label)

    def _addBeat(self, rows: Rows) -> None:
        current = self._current
        beat = self._form.number(
            "beat",
            _("Which whole beat of the loop to measure, from 0."),
            partial(current.option, "beat"),
            partial(current.measure, "beat"),
            lambda: (0, (current.summary.get("beat_count") or 1) - 1),
            unset=_("Automatic"),
        )
        rows.add(beat, _("Beat"))

    def _addStrain(self, rows: Rows) -> None:
        current = self._current
        components = [(_(name.capitalize()), name) for name in COMPONENTS]
        component = self._form.choice(
            "component",
            _("The strain that colours the wall and the bull's-eye."),
            lambda: components,
            partial(current.option, "component"),
            partial(current.measure, "component"),
        )
        rows.add(component, _("Component"))
        rows.add(self._choice("layer", _("Where in the wall strain is measured."), LAYER_NAMES), _("Layer"))
        rows.add(self._choice("measure", _("The definition of strain."), MEASURE_NAMES), _("Measure"))

    def _addRejected(self, rows: Rows) -> None:
        def segments() -> Options:
            result = self._current.result
            model = result.segmentModel if result else ()
            view = self._current.summary.get("view")
            numbers = segments_in(view) if view in APICAL_WALLS else range(1, len(model) + 1)
            return [(_(segmentTitle(number, model)), number) for number in numbers if model]

        rejected = self._form.checklist(
            "rejected",
            _("Ticked segments turn grey, and are left out of the global values."),
            segments,
            lambda: self._current.option("rejected") or (),
            partial(self._current.measure, "rejected"),
        )
        rows.add(rejected, _("Reject"))

    def _choice(self, name: str, tip: str, titles: dict[str, str]) -> Widget:
        current = self._current
        options = [(_(title[0].upper() + title[1:]), value) for value, title in titles.items()]
        return self._form.choice(
            f"option.{name}",
            tip,
            lambda: options,
            partial(current.option, name),
            partial(current.measure, name),
        )

    def _openable(self) -> Options:
        result = self._current.shown
        charts, tables = (result.charts, result.tables) if result else ({}, {})
        return [
            (_("A plot or table…"), None),
            *((_("Plot: {title}").format(title=title), chart) for title, chart in charts.items()),
            *((_("Table: {title}").format(title=title), table) for title, table in tables.items()),
        ]

    def _open(self, node: Node | None) -> None:
        if node:
            show = viewing.showTable if node.IsA("vtkMRMLTableNode") else viewing.showChart
            show(node, slicer.app.applicationLogic())

    def _remeasure(self) -> None:
        current, choices = self._current, self._choices
        if isFrameMeant(choices.landmarkLists, current.facts["reference_frame"]):
            current.measure("landmarks", choices.landmarks or current.result.options.get("landmarks"))
