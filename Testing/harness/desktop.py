"""Stand-ins for the parts of desktop Slicer that slicer-core lacks. checked.md lists them."""

import importlib.util
import os
import sys
import time
import unittest
from pathlib import Path
from types import SimpleNamespace

import slicer
import slicer.util
from PySide6 import QtCore, QtTest, QtWidgets

from . import dicom, pythonqt
from .pythonqt import Callable, Wrapper, qt
from .scene import application_logic

ROOT = Path(__file__).parents[2]
_PATIENCE_S = 120
_LAUNCHER = """#!/bin/sh
"{python}" "$@"
status=$?
[ $status -gt 128 ] && echo "error: [{python}] exit abnormally - Report the problem." >&2
exit $status
"""


class CollapsibleButton(QtWidgets.QGroupBox):
    def _collapse(self, collapsed):
        self._collapsed = collapsed
        self.setMaximumHeight(22 if collapsed else 16_777_215)
        self._retitle(self._text)

    def _retitle(self, text):
        self._text = text
        self.setTitle(("▸ " if self._collapsed else "▾ ") + text)

    _text, _collapsed = "", False
    text = QtCore.Property(str, lambda self: self._text, _retitle)
    collapsed = QtCore.Property(bool, lambda self: self._collapsed, _collapse)


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleLogic:
    pass


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass

    def onReload(self):
        self.parent.native.desktop.reload()


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        pythonqt.application().processEvents()


class _ModuleProperties:
    __slots__ = (
        "acknowledgementText",
        "categories",
        "contributors",
        "dependencies",
        "helpText",
        "icon",
        "title",
    )


class Desktop:
    """Loads the module from `folder` as Slicer does, and records what it asks of the application.

    `patch` is a `pytest.MonkeyPatch`; undoing it takes the stand-ins away again.
    """

    def __init__(self, patch, scratch, folder=ROOT / "CardiacMotion"):
        self.errors, self.questions, self.samples, self.installs, self.toolbar = [], [], {}, [], None
        self.answer, self.clicks, self.opened, self.dialog_folders = True, 0, [], []
        self.selected_module, self.translation = "CardiacMotion", str
        self.widget, self.waits_for_updates = None, True
        self._folder, self._started, self._cursors = folder, [], []
        self._stand_in(patch, scratch)
        self._provide_python(patch, scratch)
        pythonqt.slot_errors.clear()
        self.module = self._import()
        self.instance = self.module.CardiacMotion(_ModuleProperties())
        for slot in self._started:
            slot()

    def open_panel(self):
        pythonqt.application()
        self.window = QtWidgets.QWidget()
        self.window.desktop = self
        QtWidgets.QVBoxLayout(self.window)
        self.widget = self.module.CardiacMotionWidget(Wrapper(self.window))
        self.widget.setup()
        self.window.show()
        self.settle()

    def reload(self):
        self.module = self._import()
        self.widget.cleanup()
        self.open_panel()

    def close(self):
        if self.widget:
            self.widget.cleanup()
            self.window.close()
        self.module.frameWatcher.stop()
        self.settle()
        assert not self._cursors

    def settle(self):
        """Lets the panel catch up; if `waits_for_updates`, also with its measuring and correcting."""
        deadline = time.monotonic() + _PATIENCE_S
        self._process_events()
        while self.waits_for_updates and self.is_updating:
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.005)
            self._process_events()
        self._process_events()

    @property
    def is_updating(self):
        return bool(self.widget) and (self.widget.panel.updates.busy or self.widget.panel.correcting.busy)

    def _process_events(self):
        pythonqt.application().processEvents()
        if pythonqt.slot_errors:
            raise pythonqt.slot_errors.pop()

    def wait_until(self, condition, seconds=_PATIENCE_S):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.01)
            self.settle()
        self.settle()

    def __getitem__(self, name):
        """The PySide6 widget of that name, once the panel has caught up with the scene."""
        self.settle()
        (widget,) = self.window.findChildren(QtWidgets.QWidget, name)
        return widget

    def click(self, name):
        self._usable(name).click()
        self.settle()

    def choose(self, name, text):
        box = self._usable(name)
        self.clicks += 1  # to open the list
        assert box.findText(text) >= 0, [box.itemText(index) for index in range(box.count())]
        box.setCurrentIndex(box.findText(text))
        self.settle()

    def enter(self, name, value):
        self._usable(name).setValue(value)
        self.settle()

    def tick(self, name, row, ticked=True):
        states = QtCore.Qt.CheckState
        self._usable(name).item(row).setCheckState(states.Checked if ticked else states.Unchecked)
        self.settle()

    def fit_window(self, width):
        """As tall as its contents, as the panel is in Slicer's scroll area."""
        self.window.setFixedWidth(width)
        self.settle()
        self.window.setFixedHeight(self.window.heightForWidth(width))
        self.settle()

    def apply(self):
        self.click("apply")
        self.wait_until(lambda: not self.widget.panel.running.busy)

    def click_on(self, name, x, y):
        """With the mouse, on a pixel of the widget."""
        QtTest.QTest.mouseClick(self._usable(name), QtCore.Qt.MouseButton.LeftButton, pos=QtCore.QPoint(x, y))
        self.settle()

    def _usable(self, name):
        """Opens the sections around it. That and its use count as clicks."""
        widget = self[name]
        while widget := widget.parentWidget():
            if isinstance(widget, CollapsibleButton) and widget.collapsed:
                widget.collapsed = False
                self.clicks += 1
        self.clicks += 1
        assert self[name].isEnabled(), f"{name} is disabled"
        assert self[name].isVisible(), f"{name} is hidden"
        return self[name]

    def _import(self):
        spec = importlib.util.spec_from_file_location("CardiacMotion", self._folder / "CardiacMotion.py")
        module = sys.modules["CardiacMotion"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _stand_in(self, patch, scratch):
        def error_display(text, *, windowTitle, textFormat, detailedText=None):
            self.errors.append(text if detailedText is None else f"{text}\n{detailedText}")

        def confirm(text, *, windowTitle, textFormat):
            self.questions.append(text)
            return self.answer

        def pip_ensure(requirements, *, requester, skip_in_testing=True):
            if skip_in_testing and self.testing:
                return
            self.installs.append(requirements)
            if not self.answer and self.missing_packages:
                raise RuntimeError("User declined package installation")

        def load_requirements(path):
            return [line for line in Path(path).read_text().splitlines() if not line.startswith("#")]

        def register_sample(*, category, sampleName, uris, fileNames, thumbnailFileName, customDownloader):
            self.samples[sampleName] = SimpleNamespace(thumbnail=thumbnailFileName, load=customDownloader)

        def file_dialog(parent, caption, folder):
            assert parent.native is self.window
            self.dialog_folders.append(folder)
            return str(self.path)

        def open_url(url):
            self.opened.append(Path(url.native.toLocalFile()))
            return True

        def module_widget(name):
            assert name == self.selected_module == "SegmentEditor"
            return _names(editor=_segment_editor())

        self.missing_packages, self.testing, self.path = False, False, ""
        settings = QtCore.QSettings(str(scratch / "settings.ini"), QtCore.QSettings.Format.IniFormat)
        i18n = _names(tr=lambda text: self.translation(text), translate=lambda context, text: text)
        app = _names(
            applicationLogic=application_logic,
            userSettings=lambda: Wrapper(settings),
            connect=lambda signal, slot: {"startupCompleted()": self._started}[signal].append(slot),
            setOverrideCursor=self._cursors.append,
            restoreOverrideCursor=self._cursors.pop,
        )
        sequences = _names(showSequenceBrowser=lambda browser: setattr(self, "toolbar", browser))
        dialogs = _names(getExistingDirectory=file_dialog, getOpenFileName=file_dialog)
        bases = (
            ScriptedLoadableModule,
            ScriptedLoadableModuleLogic,
            ScriptedLoadableModuleTest,
            ScriptedLoadableModuleWidget,
        )
        application_logic()
        for owner, names in (
            (slicer, _names(app=app, modules=_names(sequences=sequences))),
            (slicer, _names(packaging=_names(load_requirements=load_requirements, pip_ensure=pip_ensure))),
            (slicer.util, _names(errorDisplay=error_display, confirmOkCancelDisplay=confirm)),
            (slicer, _names(dicomDatabase=_names(fileValue=dicom.file_value))),
            (slicer.util, _names(mainWindow=lambda: Wrapper(self.window), getModuleWidget=module_widget)),
            (slicer.util, _names(selectModule=lambda name: setattr(self, "selected_module", name))),
            (qt, _names(QFileDialog=dialogs, QDesktopServices=_names(openUrl=open_url))),
        ):
            for name, value in vars(names).items():
                patch.setattr(owner, name, value, raising=False)
        for name, module in {
            "qt": qt,
            "ctk": _names(ctkCollapsibleButton=Callable(CollapsibleButton)),
            "SampleData": _names(SampleDataLogic=_names(registerCustomSampleDataSource=register_sample)),
            "slicer.ScriptedLoadableModule": _names(**{base.__name__: base for base in bases}),
            "slicer.i18n": i18n,
            "DICOMLib": _names(DICOMPlugin=dicom.DICOMPlugin, DICOMLoadable=dicom.DICOMLoadable),
            "CardiacMotion": None,
        }.items():
            patch.setitem(sys.modules, name, module)
        for name in [name for name in sys.modules if name.startswith("CardiacMotionSlicer.panel")]:
            del sys.modules[name]  # they hold an earlier desktop's stand-ins
        patch.syspath_prepend(str(self._folder))

    def _provide_python(self, patch, scratch):
        """Like the real PythonSlicer, a launcher: killing it does not kill the Python that it started."""
        launcher = scratch / "bin" / "PythonSlicer"
        launcher.parent.mkdir(exist_ok=True)
        launcher.write_text(_LAUNCHER.format(python=sys.executable))
        launcher.chmod(0o755)
        patch.setenv("PATH", str(launcher.parent), prepend=os.pathsep)


def _segment_editor():
    """The editor widget's setters, which keep their values in its real node."""
    from .nodes import open_segment_editor

    node = open_segment_editor(None, None)
    return _names(
        setSegmentationNode=node.SetAndObserveSegmentationNode,
        setSourceVolumeNode=node.SetAndObserveSourceVolumeNode,
        setCurrentSegmentID=node.SetSelectedSegmentID,
        setActiveEffectByName=node.SetActiveEffectName,
    )


def _names(**members):
    for name in members:
        pythonqt.require_checked(name)
    return SimpleNamespace(**members)
