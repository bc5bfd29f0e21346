"""Lets Slicer's DICOM browser load cine MRI and echo loops through the library's reader."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import slicer
from DICOMLib import DICOMLoadable, DICOMPlugin
from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError

from ..logic import MotionLogic
from ..nodes.scene import Node, inScene
from ..nodes.sequences import browserOf
from ..studies import addStudy
from .dialogs import showError

_CINE_CONFIDENCE = 1.1  # Slicer's loose slices have 1.05, and its MultiVolumes up to that
_ECHO_CONFIDENCE = 0.75  # over Slicer's plain loops (0.7), under the vendors' own plugins (0.8 and more)


class CinePlugin(DICOMPlugin):
    """Slicer chooses a plugin for each series, so each series gets a loadable of its own.

    The MRI series of one examination are read together all the same, so that their slices stack.
    """

    logicClass: type[MotionLogic] = MotionLogic
    """The module sets its own, which can install the readers' packages."""

    def __init__(self) -> None:
        super().__init__()
        self.loadType = _("Cardiac cine")
        self.tags |= {
            "studyInstanceUID": "0020,000D",
            "studyDescription": "0008,1030",
            "studyDate": "0008,0020",
            "instanceNumber": "0020,0013",
            "triggerTime": "0018,1060",
            "numberOfFrames": "0028,0008",
        }

    def examineForImport(self, fileLists: Sequence[Sequence[str]]) -> list[Any]:
        loadables = []
        examinations: dict[str, _Study] = defaultdict(_Study)
        for files in filter(None, fileLists):
            modality = self._value(files[0], "modality")
            if modality == "US":
                loadables += self._echoLoops(files)
            elif modality == "MR" and self._mayBeCine(files[0]) and _holdsHeartFrames(files):
                study = examinations[self._value(files[0], "studyInstanceUID")]
                loadables.append(self._loadable(files, _CINE_CONFIDENCE, study))
        return loadables

    def load(self, loadable: Any) -> Node | None:
        """The first of a study's loadables loads it all."""
        from CardiacMotionLib.io.views import read_views

        study = loadable.study
        files = [file for each in study.loadables if each.selected or each is loadable for file in each.files]
        if files != study.files or not all(map(inScene, study.views)):
            study.files, study.views = files, []
            try:
                self.logicClass().ensurePackages()
                study.views = addStudy(read_views(*files), self._source(files[0]), loadable.name)
            except InputError as error:
                showError(error)
                return None
            MotionLogic().useImages(study.views)
            slicer.modules.sequences.showSequenceBrowser(browserOf(study.views[0]))
        return next(iter(study.views), None)

    def _echoLoops(self, files: Sequence[str]) -> list[Any]:
        loops = [file for file in files if self._isMultiFrame(file) and _holdsHeartFrames([file])]
        loadables = [self._loadable([file], _ECHO_CONFIDENCE, _Study()) for file in loops]
        for loadable in loadables:
            loadable.name += f" [{self._value(loadable.files[0], 'instanceNumber')}]"
        if loadables and len(loops) < len(files):
            loadables[0].warning = _(
                "Files of this series that are no loops with spacing and timing are left out ({count})."
                " To load them, choose another reader under Advanced."
            ).format(count=len(files) - len(loops))
        return loadables

    def _loadable(self, files: Sequence[str], confidence: float, study: "_Study") -> Any:
        loadable = DICOMLoadable()
        loadable.files, loadable.confidence, loadable.selected = list(files), confidence, True
        description = self._value(files[0], "seriesDescription") or self.loadType
        loadable.name = f"{self._value(files[0], 'seriesNumber')}: {description}"
        loadable.tooltip = _("Frames over time, with their slices stacked, for Cardiac Motion.")
        loadable.study = study
        study.loadables.append(loadable)
        return loadable

    def _mayBeCine(self, file: str) -> bool:
        """From the database alone, so that other MRI is not read."""
        return bool(self._value(file, "triggerTime")) or self._isMultiFrame(file)

    def _isMultiFrame(self, file: str) -> bool:
        return self._value(file, "numberOfFrames") not in ("", "1")

    def _source(self, file: str) -> str:
        return f"{self._value(file, 'studyDescription')} {self._value(file, 'studyDate')}".strip()

    def _value(self, file: str, tag: str) -> str:
        return slicer.dicomDatabase.fileValue(file, self.tags[tag]).strip()


class _Study:
    """Loadables that are read together, and what was last read of them."""

    def __init__(self) -> None:
        self.loadables: list[Any] = []
        self.files: list[str] = []
        self.views: list[Node] = []


def _holdsHeartFrames(files: Sequence[str]) -> bool:
    """Whether the reader takes them as they are, and finds frame times that a heart can have."""
    from CardiacMotionLib.io.views import survey

    try:
        views = survey(*files).views
    except InputError:
        return False
    return all(not view.fault and view.times_ms is not None for view in views)
