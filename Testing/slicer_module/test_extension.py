"""The extension as Slicer builds, installs, starts and self-tests it."""

import ast
import os
import re
import shutil
import subprocess
import sys
import textwrap
import unittest
from importlib import metadata
from pathlib import Path

import pytest
from CardiacMotionSlicer import worker
from CardiacMotionSlicer.tasks import Task
from packaging.requirements import Requirement

from CardiacMotionLib import MultiviewSettings
from Testing.harness.desktop import ROOT

BUNDLED_WITH_SLICER = ("numpy", "scipy", "SimpleITK", "pydicom", "pillow")

# Like Slicer's, this macro copies paths relative to the calling folder into one folder.
SLICER_CONFIG = """
set(Slicer_VERSION 5.12.3)
set(BUILD_TESTING ON)
file(TOUCH ${CMAKE_BINARY_DIR}/nothing.cmake)
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} ${CMAKE_BINARY_DIR}/nothing.cmake)
endforeach()
macro(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file ${MY_SCRIPTS} ${MY_RESOURCES})
    configure_file(${file} ${CMAKE_BINARY_DIR}/modules/${file} COPYONLY)
  endforeach()
endmacro()
macro(slicer_add_python_unittest keyword script)
  configure_file(${script} ${CMAKE_BINARY_DIR}/self-tests/${script} COPYONLY)
endmacro()
"""


def files_in(folder, base):
    return {path.relative_to(base) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def run_python(code, *paths):
    """In a new process that finds the project only in `paths`."""
    others = f"[path for path in sys.path if path != {str(ROOT)!r}]"
    start = f"import sys; sys.path[:] = {list(map(str, paths))} + {others}\n"
    done = subprocess.run(
        [sys.executable, "-I", "-c", start + textwrap.dedent(code)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not shutil.which("cmake"):
        pytest.skip("CMake is not installed")
    build = tmp_path_factory.mktemp("build")
    (build / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", build, f"-DSlicer_DIR={build}"], check=True, capture_output=True
    )
    return build / "modules"


def test_cmake_installs_every_source_and_resource_and_registers_the_self_test(installed):
    sources = files_in(ROOT / "CardiacMotionLib", ROOT) | files_in(ROOT / "Resources", ROOT)
    sources |= files_in(ROOT / "CardiacMotion", ROOT / "CardiacMotion") - {Path("CMakeLists.txt")}
    assert files_in(installed, installed) == sources
    assert (installed.parent / "self-tests" / "CardiacMotion.py").exists()


@pytest.mark.parametrize("where", ["checkout", "installed"])
def test_the_module_starts_lightly_from_its_own_folder_alone(where, request, tmp_path):
    folder = ROOT / "CardiacMotion" if where == "checkout" else request.getfixturevalue("installed")
    shutil.copytree(ROOT / "Testing" / "harness", tmp_path / "Testing" / "harness")
    library = run_python(
        f"""
        import pytest
        from pathlib import Path
        from Testing.harness.desktop import Desktop
        desktop = Desktop(pytest.MonkeyPatch(), Path({str(tmp_path)!r}), Path({str(folder)!r}))
        assert not {{"scipy", "sklearn", "matplotlib", "SimpleITK", "pydicom"}} & sys.modules.keys()
        icons = [desktop.instance.resourcePath("Icons/CardiacMotion.png")]
        assert all(Path(each).exists() for each in icons + [s.thumbnail for s in desktop.samples.values()])
        desktop.open_panel()
        assert not {{"sklearn", "matplotlib", "jinja2", "threadpoolctl"}} & sys.modules.keys()
        desktop.close()
        print(sys.modules["CardiacMotionLib"].__file__)
        """,
        tmp_path,
    )
    assert Path(library.strip()).parents[1] == (ROOT if where == "checkout" else folder)


def test_drag_and_drop_finds_the_module():
    (entry,) = (ROOT / "CardiacMotion").glob("*.py")
    classes = {
        node.name: node for node in ast.parse(entry.read_text()).body if isinstance(node, ast.ClassDef)
    }
    assert [base.id for base in classes[entry.stem].bases] == ["ScriptedLoadableModule"]


def test_the_job_and_export_need_only_slicers_packages_and_the_requirements(tagged, tmp_path):
    lines = (ROOT / "Resources" / "requirements.txt").read_text().splitlines()
    wanted, available = [*BUNDLED_WITH_SLICER, *(line for line in lines if not line.startswith("#"))], set()
    for requirement in map(Requirement, wanted):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            available.add(metadata.distribution(requirement.name).name)
            wanted += metadata.requires(requirement.name) or []
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not {*available, "vtk", "slicer-core", "cardiacmotion"} & set(owners)
    ]
    assert {"click", "tqdm", "PySide6"} <= set(absent)
    tracking = {"mask": tagged.mask, "frames": range(2)}
    task = Task(tagged.views, MultiviewSettings(metric="alpha-je"), tracking, {"landmarks": tagged.landmarks})
    worker.save(tmp_path / worker.TASK, task)
    (tmp_path / worker.WANTED).touch()
    run_python(
        f"""
        sys.modules.update(dict.fromkeys({absent}))
        import pathlib
        from CardiacMotionSlicer import worker
        folder = pathlib.Path({str(tmp_path)!r})
        worker.runTask(folder)
        assert "slicer" not in sys.modules
        from Testing.harness.scene import application_logic
        from CardiacMotionSlicer.logic import MotionLogic
        from CardiacMotionSlicer.run import publish
        application_logic()
        logic, outcome = MotionLogic(), worker.load(folder / worker.OUTCOME)
        result = publish(outcome.motion, outcome.packed, worker.load(folder / worker.TASK).views)
        logic.measureStrain(result)
        logic.exportResult(result, folder / "result")
        """,
        ROOT,
        ROOT / "CardiacMotion",
    )
    assert (tmp_path / "result" / "report.html").exists()


def test_an_idle_worker_ends_with_slicer_and_leaves_no_file(tmp_path):
    (folder := tmp_path / "job").mkdir()
    (folder / worker.WANTED).touch()
    command = [sys.executable, "-m", worker.__name__, folder]
    paths = os.pathsep.join(map(str, (ROOT, ROOT / "CardiacMotion")))
    subprocess.run(command, input=b"", env=os.environ | {"PYTHONPATH": paths}, check=True, timeout=60)
    assert not folder.exists()


def test_the_extension_wizard_finds_a_home_page_set():
    assert re.search(r'^set\(EXTENSION_HOMEPAGE "', (ROOT / "CMakeLists.txt").read_text(), re.M)


def test_the_self_test_passes_and_installs_what_it_needs(desktop):
    desktop.testing = True
    outcome = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromModule(desktop.module).run(outcome)
    assert outcome.testsRun == 2
    assert outcome.wasSuccessful(), outcome.errors + outcome.failures
    assert desktop.installs


def test_the_console_page_runs(desktop, tmp_path, monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "console.md").read_text(encoding="utf-8"), re.S
    )
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples:
        exec(example, names)
    assert names["summary"]["gls_pct"] < -10
    assert (tmp_path / "phantom-result" / "report.html").exists()
