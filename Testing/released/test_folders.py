"""Result folders that released versions wrote from the phantom. They are never made again."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from CardiacMotionLib import read_result
from CardiacMotionLib.report import measure_folder, read_options

STORED = Path(__file__).parent / "format-1"


@pytest.fixture(params=["speckle", "multiview"])
def folder(request, tmp_path):
    shutil.unpack_archive(STORED / f"{request.param}.tar.xz", tmp_path / "result", filter="data")
    return tmp_path / "result"


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def numbers(value, key=""):
    """Every number or null of a JSON document, by its path."""
    if isinstance(value, dict):
        return {name: each for part in value for name, each in numbers(value[part], f"{key}/{part}").items()}
    return {key: value} if isinstance(value, int | float | None) else {}


def test_the_motion_carries_the_points_along_their_stored_paths(folder):
    motion = read_result(folder)
    stored = [[float(row[f"{axis}_lps_mm"]) for axis in "xyz"] for row in rows(folder / "trajectories.csv")]
    tracks = motion.carry(motion.points.positions)
    np.testing.assert_allclose(tracks.swapaxes(0, 1).reshape(-1, 3), stored, atol=1e-4)


def test_measuring_again_gives_the_stored_values_keys_columns_and_files(folder):
    files = set(folder.rglob("*"))
    summary = numbers(json.loads((folder / "summary.json").read_bytes()))
    tables = {path: rows(path) for path in folder.glob("*.csv")}
    del summary["/format_version"]

    again = numbers(measure_folder(folder, **read_options(folder)))

    assert {key: again[key] for key in summary} == pytest.approx(summary, abs=0.01)
    assert files <= set(folder.rglob("*"))
    assert [path.name for path, table in tables.items() if not table[0].keys() <= rows(path)[0].keys()] == []
    for before, after in zip(tables[folder / "segments.csv"], rows(folder / "segments.csv"), strict=True):
        assert (after["name"], after["reliable"]) == (before["name"], before["reliable"])
        strains = [float(row["longitudinal_pct"] or "nan") for row in (before, after)]
        assert strains[1] == pytest.approx(strains[0], abs=0.01, nan_ok=True)
