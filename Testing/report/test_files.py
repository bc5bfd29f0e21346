import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkMassProperties
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from CardiacMotionLib import InputError, Measurements, measure
from CardiacMotionLib.report import read_options
from CardiacMotionLib.report.tables import segment_table


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables_agree_with_the_summary(folder):
    summary = json.loads((folder / "summary.json").read_bytes())
    frame = str(summary["end_systolic_frame"])
    at_end = {(r["region"], r["layer"]): r for r in rows(folder / "strain.csv") if r["frame"] == frame}
    assert float(at_end["global", "mid"]["longitudinal_pct"]) == summary["gls_pct"]
    segments = rows(folder / "segments.csv")
    assert ",".join(segments[0]).startswith(
        "segment,name,longitudinal_pct,circumferential_pct,radial_pct,area_pct,reliable"
    )
    assert [row["segment"] for row in segments] == [str(number) for number in range(1, 18)]
    assert segments[8]["radial_pct"] == at_end["mid inferoseptal", "mid"]["radial_pct"]
    sizes = {row["frame"]: row for row in rows(folder / "ventricle.csv")}
    assert float(sizes[frame]["volume_ml"]) == summary["esv_ml"]
    assert float(sizes[frame]["twist_deg"]) == summary["twist_deg"]


def test_each_segment_has_its_uncertainty(folder, scarred, monkeypatch):
    assert rows(folder / "segments.csv")[4]["radial_uncertainty_pct"] == ""
    monkeypatch.setattr(
        Measurements, "segment_uncertainty", lambda _, component, number: len(component) + number
    )
    columns, table = segment_table(scarred[1])
    assert table[8][columns.index("radial_uncertainty_pct")] == 6 + 9


def test_a_segment_that_is_left_out_is_empty(folder):
    row = rows(folder / "segments.csv")[4]
    assert (row["longitudinal_pct"], row["reliable"], row["reason"]) == ("", "0", "rejected by the user")
    assert "5" not in {row["segment"] for row in rows(folder / "strain.csv")}


def test_pairs_are_true_distances_and_labels_stay_text(folder, scarred):
    phantom, _ = scarred
    pairs = rows(folder / "pairs.csv")
    assert len(pairs) == 36 * 10
    paths = phantom.truth(phantom.points.positions)
    found = [
        float(row["distance_mm"]) for row in pairs if (row["label_a"], row["label_b"]) == ("'=1+1", "P9")
    ]
    np.testing.assert_allclose(found, np.linalg.norm(paths[:, 1] - paths[:, 8], axis=-1), atol=0.1)


def test_the_meshes_are_closed_walls_that_keep_their_volume_and_show_the_scar(folder, scarred):
    phantom, _ = scarred
    listed = ElementTree.parse(folder / "wall.pvd").findall(".//DataSet")
    assert [float(each.get("timestep")) for each in listed] == list(phantom.views[0].times_ms)
    reader, mass = vtkXMLPolyDataReader(), vtkMassProperties()
    reader.ReadFromInputStringOn()
    reader.SetInputString((folder / listed[4].get("file")).read_text())
    mass.SetInputConnection(reader.GetOutputPort())
    mass.Update()
    mask = phantom.mask
    assert mass.GetVolume() == pytest.approx(mask.voxels.sum() * mask.grid.spacing.prod(), rel=0.03)
    surface = reader.GetOutput()
    strain, segment = (
        vtk_to_numpy(surface.GetPointData().GetArray(name)) for name in ("area_pct", "segment")
    )
    assert segment[np.nanargmax(strain)] == 9
    assert np.array_equal(np.isnan(strain), segment == 5)


def test_a_folder_gives_back_the_options_that_reproduce_it(folder, scarred, tmp_path):
    again = measure(scarred[1].motion, **read_options(folder)).summary()
    assert again["gcs_pct"] == pytest.approx(scarred[1].summary()["gcs_pct"], abs=1e-3)
    assert read_options(tmp_path) is None
    (tmp_path / "summary.json").write_text("[]")
    with pytest.raises(InputError, match="damaged"):
        read_options(tmp_path)
