"""The bull's-eye, in the panel and enlarged, and the segment that was clicked on it."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.report.bullseye import segment_at
from CardiacMotionLib.report.style import number

from .. import viewing
from ..nodes.geometry import voxelsOf
from ..nodes.images import shownVolumes
from ..nodes.scene import inScene
from ..result.parts import Result
from ..result.result import MotionResult
from ..result.segment import chartSegment, endSystolicStrain, locateSegment, markSegment, unmarkSegment
from ..result.tables import segmentTitle
from .current import CurrentResult
from .form import Form, Rows, Widget, row

_SMALL_PX, _LARGE_PX = 196, 512  # widths: beside the values in a narrow panel; the picture's own


class Bullseye:
    def __init__(self, form: Form, rows: Rows, current: CurrentResult, values: Sequence[Widget]) -> None:
        """`values` stand to the left of the small picture."""
        self._form, self._current = form, current
        self._segment: int | None = None
        self._owner: Result | None = None
        form.follow(self._version, self._onNewPicture)

        self._dialog = qt.QDialog(slicer.util.mainWindow())
        self._dialog.objectName, self._dialog.windowTitle = "enlarged", _("Bull's-eye")
        enlarge = form.button("enlarge", _("Enlarge"), _("Show it in a window of its own."), self._enlarge)
        self._small, self._large = (
            self._picture("bullseye", _SMALL_PX),
            self._picture("enlarged.bullseye", _LARGE_PX),
        )
        rows.add(row(*values, self._small.label))
        rows.add(row(*self._segmentControls(""), enlarge))
        enlarged = Rows(self._dialog)
        enlarged.add(self._large.label)
        enlarged.add(row(*self._segmentControls("enlarged.")))

    def close(self) -> None:
        self._dialog.visible = False
        self._dialog.deleteLater()

    def _picture(self, name: str, width: int) -> "_Picture":
        form = self._form
        picture = _Picture(name, width, lambda *place: form.attempt(lambda: self._choose(*place)))
        form.follow(self._version, lambda version: picture.display(self._image()))
        return picture

    def _segmentControls(self, prefix: str) -> list[Widget]:
        form = self._form
        reject = form.button(
            f"{prefix}rejectSegment",
            "",
            _("A rejected segment turns grey, and is left out of the global values."),
            self._toggleRejected,
            visible=lambda: self._segment is not None and bool(self._current.result),
        )
        form.bind(reject, text=lambda: _("Restore") if self._segment in self._rejected() else _("Reject"))
        return [form.note(f"{prefix}chosenSegment", self._describe), reject]

    def _image(self) -> Any:
        result = self._current.shown
        return result and result.bullseye and result.bullseye.GetImageData()

    def _version(self) -> int | None:
        # VTK calls any two pictures of one size equal, but no two share a modification time.
        return self._image().GetMTime() if self._image() else None

    def _onNewPicture(self, version: int | None) -> None:
        if version is None:
            self._dialog.visible = False
        if self._owner == self._current.shown and self._current.hasSegments:
            self._showSegment()  # measuring took its curve and its marker away
        else:
            self._forgetSegment()

    def _enlarge(self) -> None:
        self._dialog.visible = True

    def _choose(self, across: float, down: float) -> None:
        result, moving = self._current.shown, self._current.result
        segment = result and segment_at(across, down, result.segmentModel)
        if segment is None or not self._current.hasSegments:
            self._forgetSegment()
            return
        if moving and moving.frameOnScreen is None:
            raise InputError(_("The frame on screen was not tracked. Go to one that was."))
        self._segment, self._owner = segment, result
        self._showSegment()
        if moving and (place := locateSegment(moving, segment, moving.frameOnScreen)):
            viewing.showPlace(shownVolumes(result.views), *place)

    def _showSegment(self) -> None:
        if self._owner and self._segment:
            if isinstance(self._owner, MotionResult):
                markSegment(self._owner, self._segment)
            if chart := chartSegment(self._owner, self._segment):
                viewing.showChart(chart, slicer.app.applicationLogic())

    def _forgetSegment(self) -> None:
        if self._owner and inScene(self._owner.node):
            unmarkSegment(self._owner)
        self._segment = self._owner = None

    def _describe(self) -> str:
        if not (self._owner and self._segment):
            # Without segments, the remarks below say what would name them.
            return _("Click a segment to see it.") if self._current.hasSegments else ""
        strain = endSystolicStrain(self._owner, self._segment)
        value = _("left out") if strain is None else f"{number(strain)} %"
        return f"{_(segmentTitle(self._segment, self._owner.segmentModel))}: {value}"

    def _rejected(self) -> set[int | None]:
        return set(self._current.option("rejected") or ())

    def _toggleRejected(self) -> None:
        self._current.measure("rejected", sorted(filter(None, self._rejected() ^ {self._segment})))


class _Picture(qt.QObject):
    """A label that reports where its picture was clicked, in shares of the width and the height."""

    def __init__(self, name: str, width: int, clicked: Callable[[float, float], None]) -> None:
        qt.QObject.__init__(self)
        self._width, self._height, self._clicked = width, width, clicked
        self.label = qt.QLabel()
        self.label.objectName, self.label.alignment = name, qt.Qt.AlignCenter
        self.label.installEventFilter(self)

    def display(self, image: Any) -> None:
        self.label.visible = bool(image)
        if not image:
            return
        from PIL import Image

        encoded, pixmap = io.BytesIO(), qt.QPixmap()
        picture = Image.fromarray(voxelsOf(image)[0])
        picture.save(encoded, "PNG", compress_level=1)
        pixmap.loadFromData(qt.QByteArray(encoded.getvalue()))
        self.label.setPixmap(pixmap.scaledToWidth(self._width, qt.Qt.SmoothTransformation))
        self._height = round(self._width * picture.height / picture.width)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() != qt.QEvent.MouseButtonPress:
            return False
        across = 0.5 + (event.x() - self.label.width / 2) / self._width
        down = 0.5 + (event.y() - self.label.height / 2) / self._height
        self._clicked(across, down)
        return True
