import shutil
import subprocess
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from CardiacMotionLib import Points, measure
from CardiacMotionLib.io.results import write_result
from CardiacMotionLib.phantom import Heart, tagged_phantom
from CardiacMotionLib.report import write_measurements

SCREENS = {"laptop": {"width": 1366, "height": 768}, "tablet": {"width": 820, "height": 1180}}
PDF_ZOOM = 3  # Poppler gives whole numbers, and allows no more
MARGIN_PT = 25 / 25.4 * 72


@pytest.fixture(scope="session")
def scarred():
    """A phantom with a mid inferoseptal scar, and its measurements with segment 5 rejected."""
    phantom = tagged_phantom(Heart(scar_deg=90), pixel_mm=2, slice_mm=10, frames=10, long_axis=1)
    labels = ("<script>alert(1)</script>", "=1+1", "$\\frac$", *phantom.points.labels[3:])
    motion = replace(phantom.exact_motion(8), points=Points(labels, phantom.points.positions))
    return phantom, measure(motion, landmarks=phantom.landmarks, rejected=[5])


@pytest.fixture(scope="session")
def study_name():
    return 's01 </style><b>"&'


@pytest.fixture(scope="session")
def folder(scarred, study_name, tmp_path_factory):
    phantom, measured = scarred
    folder = tmp_path_factory.mktemp("report") / "Jane Müller"
    write_result(folder, measured.motion, phantom.views)
    write_measurements(folder, measured, name=study_name)
    return folder


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. It ends with the module, since Playwright occupies the thread's event loop."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a file. An error in its scripts, or a request beyond the disk, fails the test."""
    pages, faults = [], []

    def visit(path, screen="laptop", motion="reduce"):
        page = browser.new_page(viewport=SCREENS[screen], reduced_motion=motion)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(("file:", "blob:")) or faults.append(asked.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def printed(tmp_path):
    """Prints a page on A4. Gives each sheet's text, the smallest type, and any text in a side margin."""

    def printed(page):
        page.pdf(path=tmp_path / "print.pdf", format="A4", prefer_css_page_size=True)
        command = ["pdftohtml", "-xml", "-i", "-stdout", "-zoom", str(PDF_ZOOM), tmp_path / "print.pdf"]
        document = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
        sheets, beyond = [], []
        for sheet in document.iter("page"):
            sheets.append(" ".join("".join(text.itertext()) for text in sheet.iter("text")))
            for text in sheet.iter("text"):
                left = int(text.get("left"))
                right = int(sheet.get("width")) - left - int(text.get("width"))
                if min(left, right) / PDF_ZOOM < MARGIN_PT - 1:
                    beyond.append("".join(text.itertext()))
        smallest = min(int(font.get("size")) for font in document.iter("fontspec")) / PDF_ZOOM
        return SimpleNamespace(sheets=sheets, smallest_pt=smallest, beyond=beyond)

    return printed
