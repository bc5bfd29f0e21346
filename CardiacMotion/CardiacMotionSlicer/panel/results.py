"""The section that shows a result, measures it again, and exports and loads it."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer

from CardiacMotionLib.io.results.replacement import CONTENTS
from CardiacMotionLib.mechanics.deformation import COMPONENTS
from CardiacMotionLib.mechanics.segments import SECTORS
from CardiacMotionLib.report.style import LAYER_NAMES, MEASURE_NAMES, headlines, number, remarks

from .. import viewing
from ..choices import LANDMARKS, RESULT, Choices
from ..logic import MotionLogic
from ..nodes.geometry import voxelsOf
from ..nodes.scene import Node
from ..result.result import MotionResult
from .form import Form, Options, Rows, Widget, busy, confirm, row
from .images import showToolbar
from .running import chosenPoints, isFrameMeant

_BULLSEYE_WIDTH = 260


class ResultsSection:
    def __init__(self, form: Form, layout: Widget, logic: MotionLogic, choices: Choices) -> None:
        self._form, self._logic, self._choices = form, logic, choices
        self._facts: dict[str, Any] = {}
        form.follow(lambda: self._result.facts if self._result else {}, partial(setattr, self, "_facts"))
        section = form.section(layout, "Results")
        results = form.choice(
            "result",
            "The results in the scene.",
            lambda: [(each.name, each) for each in logic.results()],
            lambda: self._result,
            self._show,
        )
        load = form.button("loadResult", "Load…", "Load a result folder.", self._load)
        section.add(row(results, load), "Result")
        rows = form.group(section, visible=lambda: bool(self._facts))
        self._addValues(rows)
        self._addOptions(form.group(rows, visible=lambda: bool(self._summary)))
        buttons = [
            form.button(
                "measure", "Measure again", "Measure with the landmarks now chosen above.", self._remeasure
            ),
            form.button("export", "Export…", "Write a result folder, with its report.", self._export),
            form.button("remove", "Remove", "Take this result out of the scene.", self._remove),
        ]
        rows.add(row(*buttons, even=True))

    @property
    def _result(self) -> Any:
        """The chosen one, or else the latest; None if there is none."""
        chosen = self._choices.chosen(RESULT)
        return MotionResult(chosen) if chosen else next(reversed(self._logic.results()), None)

    @property
    def _summary(self) -> dict[str, Any]:
        return self._facts.get("summary") or {}

    @property
    def _hasWall(self) -> bool:
        return bool(self._summary.get("shape"))

    def _addValues(self, rows: Rows) -> None:
        form = self._form
        names = form.note("names", lambda: "\n".join(each.label for each in self._headlines()))
        values = form.note(
            "values",
            lambda: "\n".join(
                f"{number(each.value)} {each.unit * (each.value is not None)}" for each in self._headlines()
            ),
        )
        names.wordWrap = values.wordWrap = False
        values.alignment = qt.Qt.AlignRight
        rows.add(row(names, values))
        rows.add(form.note("caption", lambda: self._facts.get("caption", "")))
        picture = qt.QLabel()
        picture.objectName, picture.alignment = "bullseye", qt.Qt.AlignHCenter
        form.follow(
            lambda: self._result and self._result.bullseye and self._result.bullseye.GetImageData(),
            partial(_showPicture, picture),
        )
        rows.add(picture)
        rows.add(form.note("remarks", self._remarks))

    def _headlines(self) -> list[Any]:
        return headlines(self._summary) if self._hasWall else []

    def _remarks(self) -> str:
        lines = list(self._facts.get("warnings", ()))
        if self._summary:
            lines += [*(each.reason for each in headlines(self._summary)), *remarks(self._summary)]
        return "\n".join(dict.fromkeys(filter(None, lines)))

    def _addOptions(self, rows: Rows) -> None:
        form = self._form
        wall = form.group(rows, visible=lambda: self._hasWall)
        components = [(name.capitalize(), name) for name in COMPONENTS]
        component = form.choice(
            "component",
            "The strain that colours the wall and the bull's-eye.",
            lambda: components,
            lambda: self._facts.get("component"),
            partial(self._measure, "component"),
        )
        wall.add(component, "Component")
        wall.add(self._optionChoice("layer", "Where in the wall strain is measured.", LAYER_NAMES), "Layer")
        wall.add(self._optionChoice("measure", "The definition of strain.", MEASURE_NAMES), "Measure")
        for name, label, found in (
            ("end_diastole", "End-diastole", "end_diastolic_frame"),
            ("end_systole", "End-systole", "end_systolic_frame"),
        ):
            rows.add(self._frameOption(name, found), label)
        beat = form.number(
            "beat",
            "Which whole beat of the loop to measure, from 0.",
            partial(self._option, "beat"),
            partial(self._measure, "beat"),
            lambda: (0, (self._summary.get("beat_count") or 1) - 1),
            unset="Automatic",
        )
        form.group(rows, visible=lambda: (self._summary.get("beat_count") or 0) > 1).add(beat, "Beat")
        segments = [(f"{n} {sector.name}", n) for n, sector in enumerate(SECTORS, 1)]
        rejected = form.checklist(
            "rejected",
            "Ticked segments turn grey, and are left out of the global values.",
            lambda: segments,
            lambda: self._option("rejected") or (),
            partial(self._measure, "rejected"),
        )
        named = form.group(
            rows, visible=lambda: self._hasWall and "segments" not in self._summary["not_measured"]
        )
        named.add(rejected, "Reject")
        show = form.choice(
            "show", "Open a plot or a table beside the views.", self._openable, lambda: None, self._open
        )
        rows.add(show, "Open")

    def _optionChoice(self, name: str, tip: str, titles: dict[str, str]) -> Widget:
        options = [(title[0].upper() + title[1:], value) for value, title in titles.items()]
        return self._form.choice(
            f"option.{name}", tip, lambda: options, partial(self._option, name), partial(self._measure, name)
        )

    def _frameOption(self, name: str, found: str) -> Widget:
        def limits() -> tuple[int, int]:
            start, stop = self._facts.get("frames", (0, 1))
            return start, stop - 1

        def automatic() -> str:
            frame = self._summary.get(found)
            return "Automatic" if frame is None else f"Automatic ({frame})"

        box = self._form.number(
            name,
            "The frame, from 0. Automatic takes it from the cavity's size.",
            partial(self._option, name),
            partial(self._measure, name),
            limits,
            unset="Automatic",
        )
        return self._form.bind(box, specialValueText=automatic)

    def _option(self, name: str) -> Any:
        return self._summary.get("options", {}).get(name)

    def _openable(self) -> Options:
        charts, tables = (self._result.charts, self._result.tables) if self._result else ({}, {})
        return [
            ("A plot or table…", None),
            *((f"Plot: {title}", chart) for title, chart in charts.items()),
            *((f"Table: {title}", table) for title, table in tables.items()),
        ]

    def _open(self, node: Node | None) -> None:
        if node:
            show = viewing.showTable if node.IsA("vtkMRMLTableNode") else viewing.showChart
            show(node, slicer.app.applicationLogic())

    def _measure(self, name: str, value: Any) -> None:
        self._logic.ensurePackages()
        with busy():
            self._logic.measureStrain(self._result, **{name: value})

    def _remeasure(self) -> None:
        landmarks = chosenPoints(self._choices, LANDMARKS)
        if isFrameMeant([landmarks], self._facts["reference_frame"]):
            self._measure("landmarks", landmarks or self._result.options.get("landmarks"))

    def _show(self, result: MotionResult) -> None:
        self._choices.choose(RESULT, result.node)
        self._logic.showResult(result)
        showToolbar(result.browser)

    def _load(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(None, "Load a result folder"):
            self._logic.ensurePackages()
            with busy():
                self._show(self._logic.loadResult(folder))

    def _export(self) -> None:
        folder = qt.QFileDialog.getExistingDirectory(None, "Export into a new or empty folder")
        if not folder:
            return
        replacing = Path(folder, CONTENTS).exists()
        if replacing and not confirm(f"{Path(folder).name} already holds a result. Replace it?"):
            return
        self._logic.ensurePackages()
        with busy():
            self._logic.exportResult(self._result, folder, overwrite=replacing)

    def _remove(self) -> None:
        if confirm(f"Remove {self._result.name} from the scene?"):
            self._logic.removeResult(self._result)
            if self._result:
                self._show(self._result)


def _showPicture(label: Widget, image: Any) -> None:
    label.visible = bool(image)
    if image:
        from PIL import Image

        encoded, pixmap = io.BytesIO(), qt.QPixmap()
        Image.fromarray(voxelsOf(image)[0]).save(encoded, "PNG", compress_level=1)
        pixmap.loadFromData(qt.QByteArray(encoded.getvalue()))
        label.setPixmap(pixmap.scaledToWidth(_BULLSEYE_WIDTH, qt.Qt.SmoothTransformation))
