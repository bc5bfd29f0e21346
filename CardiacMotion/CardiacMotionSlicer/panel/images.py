"""Step 1: loading and choosing images and frames."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import slicer
from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError

from .. import viewing
from ..choices import VIEWS, Choices
from ..logic import MotionLogic
from ..nodes.images import frameOnScreen, imageNode, imageNodes, viewsOf
from ..nodes.scene import Node
from ..nodes.sequences import browserOf
from ..studies import studyOf, titleOf
from .dialogs import askPath, busy, messageOf
from .form import Form, Options, Rows, Widget, row
from .naming import addViewControls

ACQUISITION_TITLES = {"echo": _("Echo"), "tagged": _("Tagged MRI"), "cine": _("Cine MRI")}
_METHODS = [(_("Echo: speckle tracking"), "speckle"), (_("MRI: registration"), "multiview")]
_ACQUISITIONS = [
    (_("From the images"), None),
    *((title, kind) for kind, title in ACQUISITION_TITLES.items()),
]
_PHANTOMS = {"speckle": _("Echo phantom"), "multiview": _("Tagged MRI phantom")}


def named(nodes: Iterable[Node]) -> Options:
    return [(node.GetName() or "", node) for node in nodes]


def showToolbar(browser: Node | None) -> None:
    if browser:
        slicer.modules.sequences.showSequenceBrowser(browser)


class ImagesStep:
    def __init__(self, form: Form, layout: Widget, logic: MotionLogic, choices: Choices) -> None:
        self._form, self._logic, self._choices = form, logic, choices
        self._reading: dict[str, Any] = dict.fromkeys(("spacing", "frameTimeMs", "timeAxis"))
        self._described: list[tuple[Node, int]] = []
        self.description, self.problem, self.frameCount, self.onScreen = "", "", 2, 0
        self.isPlane = False
        self.rows = rows = form.section(layout, "imagesStep", _("1. Images"))
        self._addLoading(rows)
        self._addChoosing(rows)
        self._addOptions(form.section(rows, "imageOptions", _("Frames, spacing and timing"), collapsed=True))

    def look(self) -> None:
        """Reads the chosen images' geometry again if they have changed, and which frame is on screen."""
        views = self._choices.views
        if self._described != (described := [(node, node.GetMTime()) for node in views]) or self.problem:
            self._described = described
            self.description, self.problem, self.frameCount = "", "", 2
            try:
                self._describe(views)
            except InputError as error:
                self.problem = messageOf(error)
        self.onScreen = frameOnScreen(views[0]) if views and not self.problem else 0

    @property
    def othersAreShown(self) -> bool:
        """Whether the slice views show only another study, on which the user would then be drawing."""
        shown, own = viewing.shownImages(), {each for node in self._choices.views for each in studyOf(node)}
        copies = [
            view for result in self._logic.results() if own & set(result.images) for view in result.views
        ]
        return bool(shown and own) and own.union(copies).isdisjoint(shown)

    def show(self, node: Node) -> None:
        """In the red slice view, with the other chosen views beside it."""
        self._logic.showImages([node, *(each for each in self._choices.views if each is not node)])
        showToolbar(browserOf(node))

    def frameBox(self, name: str, tip: str, unset: str) -> Widget:
        return self._form.number(
            name,
            tip,
            partial(self._choices.__getitem__, name),
            partial(self._choices.__setitem__, name),
            lambda: (0, self.frameCount - 1),
            unset=unset,
        )

    def _describe(self, nodes: list[Node]) -> None:
        views = [view for node in nodes for view in viewsOf(imageNode(node))]
        if not views:
            return
        grid, times = views[0].grid, views[0].times_ms
        self.frameCount, self.isPlane = views[0].frame_count, len(views) == 1 and grid.is_plane
        axes = 2 if grid.is_plane else 3
        timing = _("times unknown")
        if times is not None:
            timing = _("{step} ms apart").format(step=f"{times[1] - times[0]:.3g}")
        self.description = _("{size} voxels of {spacing} mm; {count} frames, {timing}.").format(
            size=" × ".join(map(str, grid.size[:axes])),
            spacing=" × ".join(f"{each:.3g}" for each in grid.spacing[:axes]),
            count=self.frameCount,
            timing=timing,
        )
        if len(views) > 1:
            text = _("{count} views. The first: {description}")
            self.description = text.format(count=len(views), description=self.description)

    def _addLoading(self, rows: Rows) -> None:
        form = self._form
        folder = form.button(
            "loadFolder",
            _("DICOM folder…"),
            _("Load each cine in a folder as a 3D+t sequence."),
            partial(self._load, _("Load a DICOM folder"), folder=True),
        )
        file = form.button(
            "loadFile",
            _("File…"),
            _("Load a DICOM loop, or a NRRD, NIfTI or MetaImage sequence."),
            partial(self._load, _("Load a sequence"), folder=False),
        )
        rows.add(row(folder, file, even=True), _("Load"))
        tip = _("Simulate a heart with known motion, ready to track.")
        phantoms = [
            form.button(f"phantom.{method}", title, tip, partial(self._loadPhantom, method))
            for method, title in _PHANTOMS.items()
        ]
        rows.add(row(*phantoms, even=True), _("Try"))

    def _addChoosing(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        images = form.choice(
            "images",
            _("A volume sequence or a MultiVolume. Choosing one shows it."),
            lambda: [(_("None"), None), *_titled()],
            self._shown,
            self._choose,
        )
        rows.add(images, _("Images"))
        views = form.checklist(
            "views",
            _("The stacks and planes to register together. Frame numbers are the first one's."),
            _titled,
            lambda: choices.views,
            self._tick,
        )
        form.group(rows, visible=lambda: choices.method == "multiview").add(views, _("Views"))
        rows.add(form.note("description", lambda: self.description))
        method = form.choice(
            "method",
            _("It follows from the images. Change it if they were mistaken."),
            lambda: _METHODS,
            lambda: choices.method,
            partial(choices.__setitem__, "method"),
        )
        acquisition = form.choice(
            "acquisition",
            _("What the images are, which decides what they can show. Contrast echo is not recognised."),
            lambda: _ACQUISITIONS,
            lambda: choices["acquisition"],
            self._stateAcquisition,
        )
        chosen = form.group(rows, visible=lambda: bool(choices.views))
        chosen.add(method, _("Method"))
        chosen.add(acquisition, _("Acquisition"))
        planes = form.group(
            rows, visible=lambda: bool(choices.views) and (self.isPlane or bool(choices["view"]))
        )
        addViewControls(form, planes, "", choices.__getitem__, choices.__setitem__)

    def _stateAcquisition(self, kind: str | None) -> None:
        self._choices["acquisition"] = kind
        if kind:
            self._choices["method"] = "speckle" if kind == "echo" else "multiview"

    def _addOptions(self, rows: Rows) -> None:
        first = self.frameBox("firstFrame", _("The first frame to track, from 0."), _("First"))
        last = self.frameBox("lastFrame", _("The last frame to track, from 0."), _("Last"))
        rows.add(row(first, last, even=True), _("Frames"))
        rows.add(self._form.note("readingHelp", lambda: _("For the next file, if it lacks them:")))
        for name, label, tip, limits, unit, decimals in (
            ("spacing", _("Spacing"), _("The size of a pixel or voxel."), (0.001, 20), "mm", 3),
            ("frameTimeMs", _("Frame time"), _("The time between frames."), (0.01, 1000), "ms", 2),
            ("timeAxis", _("Time axis"), _("2 for a 2D loop stored as a volume."), (0, 3), "", 0),
        ):
            box = self._form.number(
                name,
                tip,
                partial(self._reading.get, name),
                partial(self._reading.__setitem__, name),
                partial(tuple, limits),
                unit=unit,
                decimals=decimals,
                unset=_("From the file"),
            )
            rows.add(box, label)

    def _shown(self) -> Node | None:
        views = [] if self.othersAreShown else self._choices.views
        return next((node for node in [*viewing.shownImages()[:1], *views] if node in views), None)

    def _choose(self, node: Node | None) -> None:
        choices = self._choices
        if not node:
            self._logic.useImages([])
            return
        study = studyOf(node)
        if set(study).isdisjoint(choices.allChosen(VIEWS)):
            self._logic.useImages(study)
        if choices.method == "speckle" and node not in choices.views:
            self._logic.useImages([node])
        elif node not in choices.views:
            choices.choose(VIEWS, *choices.views, node)
        self.show(node)

    def _tick(self, nodes: list[Node]) -> None:
        added = [node for node in nodes if node not in self._choices.views]
        if nodes:
            self._choices.choose(VIEWS, *nodes)
            self.show((added or nodes)[0])
        else:
            self._logic.useImages([])

    def _load(self, title: str, *, folder: bool) -> None:
        if path := askPath(title, "ImageFolder", folder=folder):
            with busy():
                views = self._logic.loadImages(path, **self._reading)
            # The next file must not silently get this one's calibration.
            self._reading.update(dict.fromkeys(self._reading))
            showToolbar(browserOf(views[0]))

    def _loadPhantom(self, method: str) -> None:
        with busy():
            showToolbar(browserOf(self._logic.loadPhantom(method).views[0]))


def _titled() -> Options:
    return [(titleOf(node), node) for node in imageNodes()]
