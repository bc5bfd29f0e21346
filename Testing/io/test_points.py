"""Points as Slicer, people and spreadsheets save them."""

import json

import numpy as np
import pytest

from CardiacMotionLib import InputError, read_points

LABELS, POSITIONS = ("apex", "bäse 心"), [[1.5, -20.25, 3], [-4, 5.125, 60]]
HEADER = "label,x_lps_mm,y_lps_mm,z_lps_mm\n"
CLEAN = HEADER + "apex,1.5,-20.25,3\nbäse 心,-4,5.125,60\n"
FCSV = """# Markups fiducial file version = {}
# CoordinateSystem = {}
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
1,{},3,0,0,0,1,1,1,0,apex,"a, b",
2,{},60,0,0,0,1,1,1,0,bäse 心,,,2,0
3,0,0,0,0,0,0,1,1,1,0,unplaced,,,0,0
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="points.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_points(tmp_path / name)

    return read


def assert_right(points):
    assert points.labels == LABELS
    np.testing.assert_allclose(points.positions, POSITIONS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("-", "−"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Landmarks, first reading,,\n,,,\n" + CLEAN.replace("\n", ",,\n\n") + ",,,\n# checked\n",
        CLEAN.replace(HEADER, "Label,X LPS (mm),Y LPS (mm),Z LPS (mm)\n"),
        HEADER + 'apex,"1,5","-20,25",3\n' + HEADER + 'bäse 心,-4,"5,125",6E1\n',
        "z_ras_mm,note,y_ras_mm,x_ras_mm,name\n3,,20.25,-1.5,apex\n60,sure,-5.125,4,bäse 心\n",
        "label,r,a,s,defined\napex,-1.5,20.25,3,1\nbäse 心,4,-5.125,60,1\nunplaced,0,0,0,0\n",
    ],
)
def test_csv(read, text):
    assert_right(read(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,x,y,z\napex,1,2,3\n", "whether x, y, z are LPS or RAS"),
        ("apex,1,2,3\n", "no header row"),
        (HEADER, "no placed points"),
        (CLEAN + "Total,-2.5,-15.125,63\n", "line 4: 'Total' sums up"),
        (HEADER + "apex,1,5,2,5,3,5\n", "line 2: there are more cells"),
        (HEADER + "apex,1,,3\n", "line 2: y_lps_mm is empty"),
        (HEADER + "apex,1,nan,3\n", "line 2: y_lps_mm is 'nan'"),
        (HEADER + 'apex,1.5,"1,234",3\n', "decimals or thousands"),
        (HEADER.replace(",", ";") + "apex;1,5;1.234;3\n", "decimals or thousands"),
        ("label,x_lps_mm,x_lps_mm,y_lps_mm,z_lps_mm\na,1,2,3,4\n", "x_lps_mm twice"),
        ("frame," + HEADER + "0,a,1,2,3\n1,a,1,2,3\n", "several frames"),
        ('x_lps_mm,y_lps_mm,z_lps_mm,label\n1,2,3,"apex\n4,5,6,base\n', "line 2.*quote"),
    ],
)
def test_ambiguous_csv_gets_a_message(read, text, cause):
    with pytest.raises(InputError, match=rf"points\.csv.*{cause}"):
        read(text)


def test_another_encoding_gets_a_message(read):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(HEADER + "bäse,1,2,3\n", encoding="cp1252")


def test_repeated_and_empty_labels_become_unique(read):
    points = read(HEADER + "".join(f"{label},1,2,3\n" for label in ["F", "F", "F (2)", "", "F"]))
    assert points.labels == ("F", "F (3)", "F (2)", "P4", "F (4)")


@pytest.mark.parametrize(
    ("fields", "scale"),
    [
        ({}, 1),
        ({"coordinateSystem": "RAS"}, (-1, -1, 1)),
        ({"coordinateSystem": "LPS", "coordinateUnits": ["um", "UCUM", "micrometer"]}, 1000),
    ],
)
def test_markups(read, fields, scale):
    placed = [
        {"label": a, "position": np.multiply(b, scale).tolist()}
        for a, b in zip(LABELS, POSITIONS, strict=True)
    ]
    unplaced = [
        {"position": [0, 0, 0], "positionStatus": status} for status in ("undefined", "preview", "missing")
    ]
    markups = [{"controlPoints": [placed[0], *unplaced, {"position": ""}]}, {"controlPoints": placed[1:]}]
    assert_right(read(json.dumps({"markups": [each | fields for each in markups]}), "F.mrk.json"))


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        ({"coordinateSystem": "IJK"}, "coordinate system 'IJK'"),
        ({"controlPoints": [{"position": [1, 2]}]}, "damaged"),
        ({"controlPoints": [{"label": "a", "position": [1, 2, np.nan]}]}, "'a' has no finite position"),
    ],
)
def test_bad_markups_get_a_message(read, markup, cause):
    with pytest.raises(InputError, match=cause):
        read(json.dumps({"markups": [markup]}), "F.mrk.json")


@pytest.mark.parametrize(
    "text",
    [
        "# columns = label,x,y,z,sel,vis\napex,-1.5,20.25,3,1,1\nbäse 心,4,-5.125,60,1,1\n",
        FCSV.format("4.4", "0", "-1.5,20.25", "4,-5.125"),
        FCSV.format("4.11", "RAS", "-1.5,20.25", "4,-5.125"),
        FCSV.format("5.6", "LPS", "1.5,-20.25", "-4,5.125"),
        FCSV.format("5.6", "LPS", "1.5,-20.25", "-4,5.125").replace(" = ", "\xa0=\xa0"),
        FCSV.format("5.6", "LPS,,,", "1.5,-20.25", "-4,5.125").replace(",", ";").replace(".", ","),
    ],
)
def test_fcsv_of_slicer_3_to_5(read, text):
    assert_right(read(text, "F.fcsv"))


@pytest.mark.parametrize(
    ("name", "count", "label", "position"),
    [("L1", 2, "L1-P1", [-43.3769, -23.1343, 0]), ("slicer3", 56, "midsag2", [-12.5, 93.5, 7.5])],
)
def test_real_fcsv(data, name, count, label, position):
    points = read_points(data / f"slicer-files/{name}.fcsv")
    assert (len(points), points.labels[0], points.positions[0].tolist()) == (count, label, position)
