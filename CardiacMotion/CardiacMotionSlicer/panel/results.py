"""Step 3: a result's verdict and values, and what can be done with it."""

from typing import Any

import qt
from slicer.i18n import tr as _

from CardiacMotionLib.report.style import Headline, headline_keys, headlines, remarks, with_uncertainty

from ..choices import Choices
from ..logic import MotionLogic
from ..result.joined import JoinedResult
from ..studies import titleOf
from .bullseye import Bullseye
from .correcting import Correcting
from .current import CurrentResult
from .dialogs import confirm, inPanelWords
from .files import ResultFiles
from .form import Form, Rows, Widget, row
from .images import ACQUISITION_TITLES
from .joining import addJoining
from .measuring import MeasuringOptions

_VERDICTS = {
    "good": (_("Good"), "#cdebd0"),
    "doubtful": (_("Doubtful"), "#ffe7a3"),
    "failed": (_("Failed: do not use these values"), "#f6bcb8"),
}
_UPDATING = (_("Updating…"), "#dde1e6")


_SHORT_LABELS = {
    "gls_pct": _("GLS"),
    "gls_endo_pct": _("GLS endo"),
    "gcs_pct": _("GCS"),
    "grs_pct": _("GRS"),
    "area_strain_pct": _("Area"),
    "ef_pct": _("EF"),
    "edv_ml": _("EDV"),
    "esv_ml": _("ESV"),
    "lv_mass_g": _("Mass"),
    "rv_free_wall_strain_pct": _("RV wall"),
    "la_reservoir_strain_pct": _("LA res."),
    "la_conduit_strain_pct": _("LA cond."),
    "la_contraction_strain_pct": _("LA contr."),
}
"""By the summary's key. Any other headline keeps the library's label."""


class ResultStep:
    def __init__(
        self,
        form: Form,
        layout: Widget,
        logic: MotionLogic,
        choices: Choices,
        current: CurrentResult,
        correcting: Correcting,
    ) -> None:
        self._form, self._logic, self._current = form, logic, current
        step = form.section(layout, "resultStep", _("3. Result"))
        rows = form.group(step, visible=lambda: bool(current.facts))
        self._addVerdict(rows)
        rows.add(form.note("resultImages", self._origin))
        self._bullseye = Bullseye(
            form, form.group(rows, visible=lambda: current.hasWall), current, self._values()
        )
        correcting.addControls(form.group(rows, visible=lambda: bool(current.result)))
        rows.add(form.note("caption", lambda: current.facts.get("caption", "")))
        rows.add(form.note("remarks", self._remarks))
        self._files = ResultFiles(form, rows, logic, current)
        MeasuringOptions(form, rows, choices, current)
        addJoining(form, rows, logic, current)
        self._addChoosing(step)

    def close(self) -> None:
        self._bullseye.close()
        self._files.close()

    def _addVerdict(self, rows: Rows) -> None:
        """Results of earlier releases have none."""
        form, current = self._form, self._current

        def verdict() -> tuple[str, str]:
            if current.isUpdating:
                return _UPDATING
            return _VERDICTS.get(current.summary.get("verdict", ""), ("", "none"))

        banner = form.note("verdict", lambda: verdict()[0])
        style = "background: {}; color: black; font-weight: bold; padding: 2px"
        rows.add(form.bind(banner, styleSheet=lambda: style.format(verdict()[1])))
        rows.add(form.note("doubts", lambda: inPanelWords("\n".join(self._doubts()))))

    def _values(self) -> list[Widget]:
        """A column of names and one of numbers."""
        form = self._form
        names = form.note("names", lambda: "\n".join(self._labels()))
        values = form.note("values", lambda: "\n".join(self._numbers()))
        names.wordWrap = values.wordWrap = False
        names.alignment, values.alignment = qt.Qt.AlignLeft, qt.Qt.AlignRight
        return [
            form.bind(column, toolTip=self._valuesTip, enabled=lambda: not self._current.isUpdating)
            for column in (names, values)
        ]

    def _addChoosing(self, rows: Rows) -> None:
        form, current = self._form, self._current
        results = form.choice(
            "result",
            _("The results in the scene."),
            lambda: [(each.name, each) for each in (*self._logic.results(), *self._logic.joinedResults())],
            lambda: current.shown,
            current.show,
        )
        load = form.button("loadResult", _("Load…"), _("Load a result folder."), self._files.load)
        remove = form.button(
            "remove",
            _("Remove"),
            _("Take this result out of the scene."),
            self._remove,
            visible=lambda: bool(current.facts),
        )
        rows.add(row(results, load, remove))

    def _origin(self) -> str:
        """Read from the nodes each time: their names may identify the patient, so no result holds them."""
        result = self._current.shown
        if not result:
            return ""
        images = result.images
        if isinstance(result, JoinedResult) and images:
            text = _("{result}, of {images}").format(
                result=result.name, images="; ".join(map(titleOf, images))
            )
            outdated = _("A view has changed since. Join them again.")
            return f"{text}\n{outdated}" if result.isOutdated else text
        if not images:
            return _("{result}. Its images are not in the scene.").format(result=result.name)
        text = _("{result}, of {images} and {count} more") if images[1:] else _("{result}, of {images}")
        text = text.format(result=result.name, images=titleOf(images[0]), count=len(images) - 1)
        kind = ACQUISITION_TITLES.get(self._current.facts.get("acquisition", ""))
        return _("{origin}. Taken as: {kind}").format(origin=text, kind=kind) if kind else text

    def _measured(self) -> dict[str, Headline]:
        """By the summary's key."""
        summary = self._current.summary
        found = zip(headline_keys(summary), headlines(summary), strict=True) if self._current.hasWall else ()
        return {key: each for key, each in found if each.value is not None}

    def _labels(self) -> list[str]:
        return [_SHORT_LABELS.get(key) or _(each.label) for key, each in self._measured().items()]

    def _numbers(self) -> list[str]:
        halfWidths = self._uncertainty()
        return [
            f"{with_uncertainty(each.value, halfWidths.get(key))} {each.unit}"
            for key, each in self._measured().items()
        ]

    def _valuesTip(self) -> str:
        lines = [
            f"{_SHORT_LABELS[key]}: {_(each.label)}"
            for key, each in self._measured().items()
            if key in _SHORT_LABELS
        ]
        if self._uncertainty():
            lines.append(_("± is half the width of the 95% interval."))
        return "\n".join(lines)

    def _uncertainty(self) -> dict[str, Any]:
        return self._current.summary.get("uncertainty") or {}

    def _doubts(self) -> list[str]:
        return self._current.summary.get("doubts") or []

    def _remarks(self) -> str:
        lines = list(self._current.facts.get("warnings", ()))
        if summary := self._current.summary:
            lines += [*(each.reason for each in headlines(summary)), *remarks(summary)]
        unsaid = (line for line in dict.fromkeys(lines) if line and line not in self._doubts())
        return inPanelWords("\n".join(unsaid))

    def _remove(self) -> None:
        result = self._current.shown
        if not confirm(_("Remove {result} from the scene?").format(result=result.name)):
            return
        images = set(result.images)
        self._logic.removeResult(result)
        if siblings := [each for each in self._logic.results() if images & set(each.images)]:
            self._current.show(siblings[-1])
