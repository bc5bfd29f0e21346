import pytest

from CardiacMotionLib import InputError, MultiviewSettings, SpeckleSettings
from CardiacMotionLib.batch.manifest import read_manifest

HEADER = "study,method,images,mask"


@pytest.fixture
def read(tmp_path):
    def lines(*rows):
        (tmp_path / "manifest.csv").write_bytes("\r\n".join(rows).encode())
        return read_manifest(tmp_path / "manifest.csv")

    return lines


def test_a_manifest_as_a_spreadsheet_saves_it(read, tmp_path):
    (echo, mri), ignored = read(
        "\ufeffOur cohort;;;;;;;;;;;;",
        "Study;Method;Images;Mask;Preset;Patch mm;Coherence;Metric;Frames;Spacing;Frame time;Layer;Age",
        "007;Track;scans\\é.dcm;wall.nrrd;paper;7,5;FALSE;;02:10:00;0,3 x 0,4;33,3;Endo;61",
        ";;;;;;;;;;;;",
        f"mri 2;register;sa | {tmp_path.parent / 'la'};wall.nrrd;;;;alpha-mi;;;;;",
    )
    assert (echo.name, ignored, echo.measuring) == ("007", ["age"], {"layer": "endo"})
    assert echo.study.images == (tmp_path / "scans" / "é.dcm",)
    assert echo.study.settings == SpeckleSettings.preset("paper", patch_mm=7.5, coherence=False)
    assert (echo.study.frames, echo.study.spacing, echo.study.frame_time_ms) == (
        slice(2, 10),
        (0.3, 0.4),
        33.3,
    )
    assert mri.study.images == (tmp_path / "sa", tmp_path.parent / "la")
    assert mri.study.settings == MultiviewSettings(metric="alpha-mi")


def test_all_problems_are_listed_by_row(read):
    with pytest.raises(InputError) as raised:
        read(
            HEADER + ",patch_mm,metric,reference_frame,referense_frame",
            "fine,track,a,b",
            "FINE,track,a,b",
            "c,follow,a,b",
            "d,register,,",
            "e,track,a,b,900,alpha-je,1.5",
            "f,track,a,b,wide",
        )
    problems = str(raised.value).split("\n  ")[1:]
    expected = [
        "header: there is no column referense_frame. Write reference_frame",
        "row 3: the study name 'FINE' is repeated from row 2",
        "row 4: method is 'follow'",
        "row 5: images is empty",
        "row 5: register needs a mask",
        "row 6: reference_frame is '1.5'",
        "row 6: metric is no setting of track",
        "row 6: The setting patch_mm is 900",
        "row 7: patch_mm is 'wide'",
    ]
    assert [found[: len(start)] for found, start in zip(problems, expected, strict=True)] == expected


@pytest.mark.parametrize(
    "name",
    ["", "..", "../up", "a/b", "a\\b", "C:", ".hidden", "dot.", "NUL", "<b>", "Cohort.csv", "long" * 40],
)
def test_unsafe_study_names_are_refused(read, name):
    with pytest.raises(InputError, match=r"row 2: the study name .* cannot name a folder"):
        read(HEADER, f"{name},track,a,b")


@pytest.mark.parametrize(
    ("rows", "cause"), [([HEADER], "lists no studies"), (["study,images", "a,b"], "no header")]
)
def test_a_table_that_is_no_manifest_is_refused(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(*rows)
