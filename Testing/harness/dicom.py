"""Stand-ins for what Slicer's DICOM browser gives a plugin, and does with it."""

from functools import lru_cache

import slicer


class DICOMPlugin:
    def __init__(self):
        self.tags = {"seriesDescription": "0008,103E", "seriesNumber": "0020,0011", "modality": "0008,0060"}


class DICOMLoadable:
    def __init__(self):
        self.files, self.name, self.tooltip, self.warning = [], "Unknown", "", ""
        self.selected, self.confidence = False, 0.5


def file_value(file, tag):
    element = _header(file).get(int(tag.replace(",", ""), 16))
    return "" if element is None or element.value is None else str(element.value)


def examine(folder):
    """The plugin, and its loadables for the folder's series."""
    series = {}
    for file in sorted(map(str, folder.rglob("*.dcm"))):
        series.setdefault(file_value(file, "0020,000E"), []).append(file)
    plugin = slicer.modules.dicomPlugins["CardiacMotionPlugin"]()
    return plugin, plugin.examineForImport(list(series.values()))


@lru_cache(64)
def _header(file):
    import pydicom  # here, so that a test can tell whether the module's start imports it

    return pydicom.dcmread(file, stop_before_pixels=True)
