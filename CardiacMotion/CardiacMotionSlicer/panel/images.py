"""The section that loads and chooses images and frames."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import qt
import slicer

from CardiacMotionLib.model.errors import InputError

from ..choices import METHODS, VIEWS, Choices
from ..logic import MotionLogic
from ..nodes.images import frameOnScreen, imageNode, imageNodes, viewsOf
from ..nodes.scene import Node
from ..nodes.sequences import browserOf
from .form import Form, Options, Rows, Widget, busy, row


def named(nodes: Iterable[Node]) -> Options:
    return [(node.GetName() or "", node) for node in nodes]


def showToolbar(browser: Node | None) -> None:
    if browser:
        slicer.modules.sequences.showSequenceBrowser(browser)


class ImagesSection:
    def __init__(self, form: Form, layout: Widget, logic: MotionLogic, choices: Choices) -> None:
        self._form, self._logic, self._choices = form, logic, choices
        self._reading: dict[str, Any] = dict.fromkeys(("spacing", "frameTimeMs", "timeAxis"))
        self._described: list[tuple[Node, int]] = []
        self.description, self.problem, self.frameCount, self.onScreen = "", "", 2, 0
        rows = form.section(layout, "Images")
        self._addLoading(rows)
        self._addChoosing(rows)
        self._addFrames(rows)

    def look(self) -> None:
        """Reads the chosen images' geometry again if they have changed, and which frame is on screen."""
        views = self._choices.views
        if self._described != (described := [(node, node.GetMTime()) for node in views]) or self.problem:
            self._described = described
            self.description, self.problem, self.frameCount = "", "", 2
            try:
                self._describe(views)
            except InputError as error:
                self.problem = str(error)
        self.onScreen = frameOnScreen(views[0]) if views and not self.problem else 0

    def _describe(self, nodes: list[Node]) -> None:
        views = [view for node in nodes for view in viewsOf(imageNode(node))]
        if not views:
            return
        first = views[0]
        self.frameCount = first.frame_count
        size = " × ".join(map(str, first.grid.size[: 2 if first.grid.is_plane else 3]))
        spacing = " × ".join(f"{each:.3g}" for each in first.grid.spacing[: 2 if first.grid.is_plane else 3])
        times = first.times_ms
        timing = "times unknown" if times is None else f"{times[1] - times[0]:.3g} ms apart"
        self.description = f"{len(views)} views. The first: " * (len(views) > 1)
        self.description += f"{size} voxels of {spacing} mm; {first.frame_count} frames, {timing}."

    def _addLoading(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        methods = [(f"{each.images}: {each.title.lower()}", method) for method, each in METHODS.items()]
        method = form.choice(
            "method",
            "The kind of images.",
            lambda: methods,
            lambda: choices.method,
            partial(choices.__setitem__, "method"),
        )
        rows.add(method, "Method")
        folder = form.button(
            "loadFolder",
            "DICOM folder…",
            "Load each cine in a folder as a 3D+t sequence.",
            lambda: self._load(qt.QFileDialog.getExistingDirectory(None, "Load a DICOM folder")),
        )
        file = form.button(
            "loadFile",
            "File…",
            "Load a DICOM loop, or a NRRD, NIfTI or MetaImage sequence.",
            lambda: self._load(qt.QFileDialog.getOpenFileName(None, "Load a sequence")),
        )
        rows.add(row(folder, file, even=True), "Load")
        phantoms = [
            form.button(
                f"phantom.{method}",
                each.phantom,
                "Simulate a heart with known motion, ready to track.",
                partial(self._loadPhantom, method),
            )
            for method, each in METHODS.items()
        ]
        rows.add(row(*phantoms, even=True), "Try")

        unusual = form.section(rows, "If a file lacks its spacing or timing", collapsed=True)
        for name, label, tip, limits, unit, decimals in (
            ("spacing", "Spacing (--spacing)", "The size of a pixel or voxel.", (0.001, 20), "mm", 3),
            ("frameTimeMs", "Frame time (--frame-time)", "The time between frames.", (0.01, 1000), "ms", 2),
            ("timeAxis", "Time axis (--time-axis)", "2 for a 2D loop stored as a volume.", (0, 3), "", 0),
        ):
            box = form.number(
                name,
                f"{tip} It applies to what is loaded next.",
                partial(self._reading.get, name),
                partial(self._reading.__setitem__, name),
                partial(tuple, limits),
                unit=unit,
                decimals=decimals,
                unset="From the file",
            )
            unusual.add(box, label)

    def _addChoosing(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        echo = form.choice(
            "echo",
            "A volume sequence or a MultiVolume.",
            lambda: [("None", None), *named(imageNodes())],
            lambda: choices.chosen(VIEWS),
            lambda node: self._use([node] if node else []),
        )
        form.group(rows, visible=lambda: choices.method == "speckle").add(echo, "Echo")
        views = form.checklist(
            "views",
            "The stacks and planes to register together. Frame numbers are the first one's.",
            lambda: named(imageNodes()),
            lambda: choices.views,
            lambda nodes: choices.choose(VIEWS, *nodes),
        )
        form.group(rows, visible=lambda: choices.method == "multiview").add(views, "Views")
        rows.add(form.note("description", lambda: self.description))

    def _addFrames(self, rows: Rows) -> None:
        def frame(name: str, tip: str, unset: str) -> Widget:
            return self._form.number(
                name,
                f"{tip} Frames count from 0.",
                partial(self._choices.__getitem__, name),
                partial(self._choices.__setitem__, name),
                lambda: (0, self.frameCount - 1),
                unset=unset,
            )

        reference = frame("referenceFrame", "The frame on which the mask and points were drawn.", "On screen")
        self._form.bind(reference, specialValueText=lambda: f"On screen ({self.onScreen})")
        rows.add(reference, "Reference frame")
        first = frame("firstFrame", "The first frame to track.", "First")
        last = frame("lastFrame", "The last frame to track.", "Last")
        rows.add(row(first, last, even=True), "Frames")

    def _use(self, views: list[Node]) -> None:
        self._choices.useImages(views)
        if views:
            self._logic.showImages(views)
            showToolbar(browserOf(views[0]))

    def _load(self, path: str) -> None:
        if not path:
            return
        with busy():
            views = self._logic.loadImages(path, **self._reading)
        # The next file must not silently get this one's calibration.
        self._reading.update(dict.fromkeys(self._reading))
        if viewsOf(views[0])[0].slice_thickness_mm:
            self._choices["method"] = "multiview"
        self._use(views)

    def _loadPhantom(self, method: str) -> None:
        with busy():
            showToolbar(browserOf(self._logic.loadPhantom(method).views[0]))
