"""Registers the Cardiac Motion module with 3D Slicer."""

import sys
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Once installed, the library and the resources lie beside this file; in a checkout, one folder up.
_HERE = Path(__file__).resolve().parent
_ROOT = _HERE if (_HERE / "CardiacMotionLib").is_dir() else _HERE.parent
if str(_ROOT) not in sys.path:
    sys.path.append(str(_ROOT))

from CardiacMotionSlicer.choices import METHODS  # noqa: E402
from CardiacMotionSlicer.logic import MotionLogic  # noqa: E402
from CardiacMotionSlicer.nodes.sequences import browserOf  # noqa: E402
from CardiacMotionSlicer.panel.dicom import CinePlugin  # noqa: E402
from CardiacMotionSlicer.selftest import checkAgainstPhantom  # noqa: E402
from CardiacMotionSlicer.watching import FrameWatcher  # noqa: E402

from CardiacMotionLib.model.errors import InputError  # noqa: E402

_RESOURCES = _ROOT / "Resources"

frameWatcher = FrameWatcher()


class CardiacMotion(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Cardiac Motion")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Cardiac")]
        parent.dependencies = [
            "Colors",
            "DICOM",
            "Markups",
            "Models",
            "Plots",
            "SegmentEditor",
            "Segmentations",
            "Sequences",
            "Tables",
        ]
        parent.contributors = ["The CardiacMotion developers"]
        parent.helpText = _(
            "Measures how the heart wall moves, by speckle tracking in echo or by registering the views of"
            " tagged or cine MRI, and gives trajectories, strain, twist and volumes. To try it, load a"
            " phantom and click Apply."
        )
        parent.acknowledgementText = _("For research use only. Not a medical device.")
        parent.icon = qt.QIcon(self.resourcePath("Icons/CardiacMotion.png"))
        slicer.app.connect("startupCompleted()", self.registerSampleData)
        # A wall may be painted before this module's panel is first opened.
        slicer.app.connect("startupCompleted()", frameWatcher.start)
        # Whichever plugin Slicer finds first makes the list.
        slicer.modules.dicomPlugins = getattr(slicer.modules, "dicomPlugins", {})
        CinePlugin.logicClass = CardiacMotionLogic
        slicer.modules.dicomPlugins["CardiacMotionPlugin"] = CinePlugin

    def resourcePath(self, filename: str) -> str:
        return str(_RESOURCES / filename)

    def registerSampleData(self) -> None:
        import SampleData

        for method, described in METHODS.items():
            SampleData.SampleDataLogic.registerCustomSampleDataSource(
                category="Cardiac Motion",
                sampleName=described.phantom,
                uris=[],
                fileNames=[],
                thumbnailFileName=self.resourcePath(f"Icons/{method}.png"),
                customDownloader=lambda source, method=method: self.loadSample(method),
            )

    def loadSample(self, method: str) -> None:
        images = MotionLogic().loadPhantom(method).views[0]
        slicer.modules.sequences.showSequenceBrowser(browserOf(images))


class CardiacMotionLogic(MotionLogic, ScriptedLoadableModuleLogic):
    """`MotionLogic`, which here also installs missing Python packages when they are first needed."""

    def ensurePackages(self) -> None:
        from slicer import packaging

        requirements = packaging.load_requirements(str(_RESOURCES / "requirements.txt"))
        try:
            packaging.pip_ensure(requirements, requester=_("Cardiac Motion"), skip_in_testing=False)
        except RuntimeError as declined:
            raise InputError(
                _("Some Python packages are missing. Try again, and allow their installation.")
            ) from declined


class CardiacMotionWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from CardiacMotionSlicer.panel.panel import Panel

        super().setup()
        frameWatcher.start()  # start-up is over if the module was added or reloaded later
        self.logic = CardiacMotionLogic()
        self.panel = Panel(self.layout, self.logic)

    def enter(self) -> None:
        self.panel.setActive(True)

    def exit(self) -> None:
        self.panel.setActive(False)

    def cleanup(self) -> None:
        self.panel.close()

    def resourcePath(self, filename: str) -> str:
        return str(_RESOURCES / filename)

    def onReload(self) -> None:
        frameWatcher.stop()
        # Slicer reloads only this file.
        for name in [
            name for name in sys.modules if name.startswith(("CardiacMotionLib", "CardiacMotionSlicer"))
        ]:
            del sys.modules[name]
        super().onReload()


class CardiacMotionTest(ScriptedLoadableModuleTest):
    """Both methods on small phantoms, against their known motion, and a correction of each.

    Each test closes the scene first.
    """

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_speckleTracking(self) -> None:
        checkAgainstPhantom(self, CardiacMotionLogic(), "speckle")
        self.delayDisplay("Speckle tracking follows the phantom")

    def test_multiviewRegistration(self) -> None:
        checkAgainstPhantom(self, CardiacMotionLogic(), "multiview")
        self.delayDisplay("Multi-view registration follows the phantom")
