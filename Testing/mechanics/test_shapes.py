"""The geometry on masks of every kind, under a squeeze whose strain needs no geometry to know."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Grid, InputError, Mask, measure

OBLIQUE = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
SQUEEZE = [lambda p: p, lambda p: p * (0.8, 0.8, 0.9)]
LONG_AXIS = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
SHAPES = {
    "dilated": {"radii": (42, 42, 55), "thickness": 5, "base": -25},
    "spherical": {"radii": (40, 40, 42), "thickness": 7, "base": -20},
    "thin": {"thickness": 2.5},
    "hypertrophic": {"radii": (12, 12, 55), "thickness": 20},
    "bent": {"bend": 22},
    "elliptical": {"radii": (32, 20, 62)},
    "oblique base": {"tilt_deg": 22},
    "ragged base": {"ragged": 5},
    "outflow notch": {"notch": 18},
    "open apex": {"top": 52},
    "mouse": {"radii": (2, 2, 5), "thickness": 0.9, "base": -1.5},
}


def arc_strain(shape):
    """Of the mid-wall's meridians, taken as ellipses."""
    wide, narrow, height = np.array(shape.radii) + shape.thickness / 2
    around = np.radians(np.arange(0.5, 90))[:, None]
    radius = 1 / np.hypot(np.cos(around) / wide, np.sin(around) / narrow)
    angles = np.linspace(np.arcsin(shape.base / height), np.arcsin(min(shape.top / height, 1)), 500)
    across, up = np.diff(radius * np.cos(angles)), np.diff(height * np.sin(angles))
    return 100 * (np.hypot(0.8 * across, 0.9 * up).sum() / np.hypot(across, up).sum() - 1)


@pytest.mark.parametrize("name", SHAPES)
def test_any_ventricle_gives_its_volume_and_strain_without_landmarks(cup, moving, name):
    shape = cup(**SHAPES[name])
    summary = measure(moving(shape.mask(shape.radii[2] / 40, OBLIQUE), SQUEEZE)).summary()
    assert summary["edv_ml"] == pytest.approx(shape.cavity_ml(), rel=0.02)
    assert summary["ef_pct"] == pytest.approx(100 * (1 - 0.8 * 0.8 * 0.9), abs=0.01)
    # A bent ventricle's axis is oblique to the squeeze, and its meridians are no ellipses.
    slack = 0.6 if shape.bend else 0.3
    assert summary["cavity_length_mm"] == pytest.approx(
        np.hypot(shape.radii[2] - shape.base, shape.bend), rel=0.02
    )
    assert summary["gcs_pct"] == pytest.approx(-20, abs=slack)
    assert summary["gls_pct"] == pytest.approx(arc_strain(shape), abs=slack)
    assert summary["twist_deg"] == pytest.approx(0, abs=0.3)


def stack(gap_mm, first_mm, count):
    return Grid((70, 70, count), (1.4, 1.4, gap_mm), (-48.1, -48.6, first_mm))


@pytest.mark.parametrize(("gap_mm", "thickness"), [(8, 9), (10, 4), (18, 9)])
def test_a_coarse_stack_gives_the_volume_of_its_slices(cup, moving, gap_mm, thickness):
    shape = cup(thickness=thickness)
    grid = stack(gap_mm, shape.base - gap_mm / 2, 14)
    summary = measure(moving(shape.on(grid), SQUEEZE)).summary()
    assert summary["edv_ml"] == pytest.approx(shape.cavity_ml(), rel=0.03)
    assert summary["gcs_pct"] == pytest.approx(-20, abs=0.05)
    assert summary["cavity_length_mm"] == pytest.approx(80, abs=4)


def test_slices_that_were_skipped_in_drawing_and_stray_specks_do_no_harm(cup, moving):
    mask = cup().on(stack(2, -17, 46))
    voxels = mask.voxels & (np.arange(46) % 4 == 0)[:, None, None]
    voxels[3:5, :2, :2] = voxels[20, 34:36, 34:36] = True
    summary = measure(moving(replace(mask, voxels=voxels), SQUEEZE)).summary()
    assert summary["edv_ml"] == pytest.approx(cup().cavity_ml(), rel=0.02)


def test_papillary_muscles_and_a_rough_edge_barely_move_the_surfaces(cup, moving):
    mask = cup().mask()
    points = mask.grid.centres()
    muscles = (np.hypot(abs(points[..., 0]) - 14, points[..., 1] - 14) < 4.5) & (
        abs(points[..., 2] - 15) < 14
    )
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=mask.grid.shape), 1.5)
    rough = ndimage.gaussian_filter(1.0 * (mask.voxels | muscles), 1) + 3 * noise > 0.5
    summary = measure(moving(replace(mask, voxels=rough), SQUEEZE)).summary()
    assert summary["edv_ml"] == pytest.approx(cup().cavity_ml(), rel=0.04)


def test_a_wide_hole_in_the_side_is_not_taken_for_the_base(cup, moving):
    mask = cup().mask()
    x, _, z = np.moveaxis(mask.grid.centres(), -1, 0)
    motion = moving(replace(mask, voxels=mask.voxels & ~((x > 18) & (abs(z - 18) < 20))), SQUEEZE)
    assert measure(motion, landmarks=cup().landmarks()).summary()["gcs_pct"] == pytest.approx(-20, abs=0.05)
    unaided = measure(motion).summary()["gcs_pct"]
    assert unaided is None or unaided == pytest.approx(-20, abs=0.05)


def test_a_small_apical_ring_takes_its_landmarks_but_not_misplaced_ones(cup, moving):
    motion, marks = moving(cup().on(stack(8, 56, 1)), SQUEEZE), cup().landmarks()
    assert [each.number for each in measure(motion, landmarks=marks).segments if each.reliable] == [
        13,
        14,
        15,
        16,
    ]
    with pytest.raises(InputError, match="far off"):
        measure(motion, landmarks=replace(marks, positions=marks.positions + np.array([0, 40, 0])))


def test_the_middle_of_a_ventricle_needs_landmarks_and_has_no_volume(cup, moving):
    motion = moving(cup().on(stack(10, -5, 4)), SQUEEZE)
    assert "give the apex and base" in measure(motion).missing["circumferential"]
    result = measure(motion, landmarks=cup().landmarks())
    assert result.summary()["gcs_pct"] == pytest.approx(-20, abs=0.05)
    assert result.volume_ml is result.twist_deg is None
    assert "only part" in result.missing["volume"]
    assert [segment.doubt for segment in result.segments[12:]] == ["not in the mask"] * 5


@pytest.mark.parametrize("depth", [1, 5])
@pytest.mark.parametrize("notch", [0, 40])
def test_a_ring_has_circumferential_and_radial_strain_only(cup, moving, depth, notch):
    shape = cup(notch=notch)
    mask = shape.on(stack(8, 15, depth))
    mask.voxels[1:] = False
    motion = moving(mask, SQUEEZE)
    bare, result = measure(motion), measure(motion, landmarks=shape.landmarks())
    for each in (bare, result):
        summary = each.summary()
        assert summary["shape"] == "short-axis section"
        assert [summary["gcs_pct"], summary["grs_pct"]] == pytest.approx([-20, -20], abs=0.05)
        assert summary["cavity_area_change_pct"] == pytest.approx(36, abs=0.05)
        assert each.cavity_area_cm2[0] == pytest.approx(np.pi * 2.5**2 * (1 - (15 / 62) ** 2), rel=0.02)
        assert summary["gls_pct"] is summary["ef_pct"] is summary["twist_deg"] is None
        assert "short-axis slice" in each.missing["longitudinal"]
    assert bare.segments == ()
    assert [segment.number for segment in result.segments if segment.reliable] == list(range(7, 13))


@pytest.mark.parametrize("side", [1, -1])
def test_a_ring_turns_anticlockwise_as_seen_from_the_apex(cup, moving, side):
    turn = Rotation.from_euler("z", 7, degrees=True).as_matrix()
    marks = cup().landmarks()
    marks = replace(marks, positions=(marks.positions - (0, 0, 15)) * (1, 1, side) + (0, 0, 15))
    motion = moving(cup().on(stack(8, 15, 1)), [lambda p: p, lambda p: 0.9 * p @ turn.T])
    assert measure(motion, landmarks=marks).summary()["mid_rotation_deg"] == pytest.approx(7 * side, abs=0.05)


@pytest.mark.parametrize("name", ["dilated", "thin", "hypertrophic", "open apex"])
def test_a_horseshoe_has_longitudinal_and_radial_strain_only(cup, moving, name):
    shape = cup(**SHAPES[name])
    axes = LONG_AXIS @ Rotation.from_euler("z", 130, degrees=True).as_matrix()
    mask = shape.on(Grid((300, 260, 1), (0.6, 0.7, 5), axes @ (-90, -90, 0), axes))
    result = measure(moving(mask, SQUEEZE))
    summary = result.summary()
    assert summary["shape"] == "long-axis section"
    assert summary["gls_pct"] == pytest.approx(arc_strain(shape), abs=0.15)
    assert summary["cavity_area_change_pct"] == pytest.approx(28, abs=0.05)
    assert -20 < summary["grs_pct"] < -17
    assert summary["gcs_pct"] is summary["area_strain_pct"] is summary["ef_pct"] is None


def test_a_horseshoe_names_the_segments_that_it_crosses(cup, moving):
    axes = Rotation.from_euler("z", 90, degrees=True).as_matrix() @ LONG_AXIS
    mask = cup().on(Grid((100, 120, 1), (1, 1, 5), axes @ (-50, -30, 0), axes))
    result = measure(moving(mask, SQUEEZE), landmarks=cup().landmarks())
    assert [segment.number for segment in result.segments if segment.reliable] == [3, 6, 9, 12, 14, 16, 17]


@pytest.mark.parametrize(
    "grid",
    [
        stack(8, -14, 12),
        stack(8, -14, 9),
        stack(8, 15, 1),
        Grid((100, 120, 1), origin=(-50, 0, -30), direction=LONG_AXIS),
    ],
)
def test_the_mesh_is_closed_and_faces_outward(cup, moving, grid):
    mesh = measure(moving(cup().on(grid), SQUEEZE)).mesh
    edges = [
        (a, b) for a, b in zip(mesh.faces.flat, np.roll(mesh.faces, 1, axis=1).flat, strict=True) if a != b
    ]
    assert len(set(edges)) == len(edges)
    assert set(edges) == {(b, a) for a, b in edges}
    assert np.linalg.det(mesh.positions[0, mesh.faces[:, :3]]).sum() > 0
    np.testing.assert_allclose(mesh.quality["volume_ratio"][1], 0.8 * 0.8 * 0.9, atol=1e-3)


def _no_ventricles():
    grid = Grid((70, 60, 90), np.full(3, 1.5), (-60, -45, -50))
    x, y, z = np.moveaxis(grid.centres(), -1, 0)
    radius, ball = np.hypot(x, y), np.sqrt(x * x + y * y + (z / 2) ** 2)
    left = (abs(ball - 28) < 4) & (z > -15)
    right = (abs(np.sqrt((x + 22) ** 2 + y * y + (z / 1.6) ** 2) - 32) < 3) & (z > -15) & (ball > 28)
    shapes = {
        "solid": (ball < 30) & (z > -15),
        "tube": (abs(radius - 15) < 2) & (abs(z) < 30),
        "wide tube": (abs(radius - 30) < 5) & (abs(z) < 40),
        "closed": abs(np.sqrt(x * x + y * y + z * z) - 30) < 4,
        "slab": (abs(x) < 4) & (abs(y) < 30) & (abs(z) < 30),
        "dish": (abs(np.sqrt(x * x + y * y + z * z) - 45) < 4) & (z > 25),
        "half a wall": left & (x > 0),
        "right ventricle": right,
        "both ventricles": left | right,
        "two lumps": np.sqrt((abs(x) - 20) ** 2 + y * y + z * z) < 10,
        "speck": ball < 2,
        "one voxel": ball < 0.9,
        "line": radius < 0.5,
        "noise": np.random.default_rng(0).random(grid.shape) < 0.05,
        "arc": left & (z == z[40, 0, 0]) & (x > 5),
        "disc": (ball < 30) & (z == z[40, 0, 0]),
    }
    return {name: Mask(voxels, grid) for name, voxels in shapes.items()}


def test_a_mask_that_is_no_ventricle_gets_no_wall_values(healthy):
    taken = []
    for name, mask in _no_ventricles().items():
        result = measure(replace(healthy[1], mask=mask))
        if result.shape or result.segments or result.mesh or "not the wall" not in result.missing["volume"]:
            taken.append(name)
    assert not taken
