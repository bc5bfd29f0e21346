"""elastix and SimpleITK's demons as whole processes, each given what helps it.

    python -m benchmarks.peers CASE_FOLDER elastix|demons [NAME=VALUE ...]

It reads the case's files, registers each frame to the next, composes the steps from the reference
frame outwards, and saves where the case's points went.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage, special

from CardiacMotionLib import Grid, read_mask, read_views
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.model.sampling import sample

Step = Callable[[int, int, np.ndarray, np.ndarray], np.ndarray]
"""(frame, next frame, where the wall is, points) to the points in the next frame."""

_SLAB_SLICES, _SLAB_STEP_MM = 5, 6.0
_ROOM_MM = 16.0


def follow(folder: Path, peer: str, options: dict[str, float]) -> np.ndarray:
    case = json.loads((folder / "case.json").read_text())
    points = np.load(folder / "points.npy")
    if case["mask"]:
        wall = read_mask(folder / case["mask"], case["label"])
        views = read_views(*(folder / name for name in case["images"]), mask=wall)
        outline = wall.probes
    else:
        views = read_views(*(folder / name for name in case["images"]))
        outline = points
    views = [view.cropped(view.grid.box_around(outline, _ROOM_MM)) for view in views]
    # elastix misplaces masks on oblique images, so the peers work in the first view's own axes.
    axes = views[0].grid.direction
    loops = [
        (
            view.voxels,
            replace(view.grid, origin=view.grid.origin @ axes, direction=axes.T @ view.grid.direction),
        )
        for view in views
    ]
    step = {"elastix": _elastix, "demons": _demons}[peer](loops, **options)
    reference, count = case["reference_frame"], views[0].frame_count
    tracks = np.empty((count, len(points) + len(outline), 3))
    tracks[reference] = np.concatenate([points, outline]) @ axes
    for frames in (range(reference, count), range(reference, -1, -1)):
        for frame, following in pairwise(frames):
            tracks[following] = step(frame, following, tracks[frame, len(points) :], tracks[frame])
    return tracks[:, : len(points)] @ axes.T


def _slab(voxels: np.ndarray, grid: Grid) -> tuple[np.ndarray, Grid]:
    """A single plane, repeated: elastix takes none as it is in 3D."""
    if not grid.is_plane:
        return voxels, grid
    spacing = np.array([*grid.spacing[:2], _SLAB_STEP_MM])
    origin = grid.origin - grid.normal * _SLAB_STEP_MM * (_SLAB_SLICES // 2)
    return np.repeat(voxels, _SLAB_SLICES, axis=1), Grid(
        (*grid.size[:2], _SLAB_SLICES), spacing, origin, grid.direction
    )


def _painted(wall: np.ndarray, grid: Grid, margin_mm: float) -> np.ndarray:
    """The voxels of `grid` within the cloud of the wall's points, grown or trimmed by a margin."""
    cells = Grid.around(wall, 1.0, abs(margin_mm) + 6, grid.direction)
    density = np.zeros(cells.shape, np.float32)
    np.add.at(density, tuple(np.rint(cells.lps_to_index(wall)).astype(int).T[::-1]), 1)
    density = ndimage.gaussian_filter(density, 2.5, truncate=2.5)
    # A blurred edge falls off as the normal distribution does.
    near = density > np.median(sample(density, cells, wall)) * 1.2 * special.ndtr(-margin_mm / 2.5)
    onto = to_image(np.zeros(grid.shape, np.uint8), grid)
    painted = sitk.Resample(
        to_image(near.astype(np.uint8), cells), onto, interpolator=sitk.sitkNearestNeighbor
    )
    return sitk.GetArrayFromImage(painted)


def _elastix(
    loops: list, grid_mm: float = 16, levels: float = 2, iterations: float = 256, margin_mm: float = 2
) -> Step:
    import itk

    flat = len(loops) == 1 and loops[0][1].is_plane
    axes = 2 if flat else 3
    # Of a slab, only the middle is sampled; the rest is room for the samples to move in.
    sampled = [
        np.arange(_SLAB_SLICES)[:, None, None] == _SLAB_SLICES // 2 if grid.is_plane and not flat else True
        for _, grid in loops
    ]
    loops = loops if flat else [_slab(*loop) for loop in loops]
    plane = loops[0][1]

    def image(voxels: np.ndarray, grid: Grid) -> object:
        made = itk.image_from_array(voxels[0] if flat else voxels)
        made.SetSpacing(grid.spacing[:axes].tolist())
        if not flat:
            made.SetOrigin(grid.origin.tolist())
            made.SetDirection(itk.matrix_from_array(np.ascontiguousarray(grid.direction)))
        return made

    settings = itk.ParameterObject.New()
    chosen = dict(settings.GetDefaultParameterMap("bspline", int(levels), float(grid_mm)))
    each_view = {
        "Metric": "AdvancedNormalizedCorrelation",
        "ImageSampler": "RandomSparseMask",
        "Interpolator": "LinearInterpolator",
        "FixedImagePyramid": "FixedSmoothingImagePyramid",
        "MovingImagePyramid": "MovingSmoothingImagePyramid",
    }
    chosen |= {name: [value] * len(loops) for name, value in each_view.items()}
    # Thick slices and slabs are not smoothed across.
    schedule = [
        2 ** (level - 1) * (axis < 2 or plane.spacing[2] < 3)
        for level in range(int(levels), 0, -1)
        for axis in range(axes)
    ]
    chosen |= {
        "Registration": [
            "MultiMetricMultiResolutionRegistration" if len(loops) > 1 else "MultiResolutionRegistration"
        ],
        "ImagePyramidSchedule": [str(max(int(factor), 1)) for factor in schedule],
        "MaximumNumberOfIterations": [str(int(iterations))],
        "MaximumStepLength": [str(plane.spacing[0])],  # its own choice is too long where slices are thick
        "WriteResultImage": ["false"],
        "ErodeMask": ["false"],  # or nothing is left of a wall at the coarse levels
        "MaximumNumberOfSamplingAttempts": ["0"],
        "RequiredRatioOfValidSamples": ["0.05"],
    }
    chosen |= {f"Metric{number}Weight": ["1"] for number in range(len(loops))}
    settings.AddParameterMap(chosen)

    def step(frame: int, following: int, wall: np.ndarray, points: np.ndarray) -> np.ndarray:
        fixed = [image(voxels[frame].astype(np.float32), grid) for voxels, grid in loops]
        moving = [image(voxels[following].astype(np.float32), grid) for voxels, grid in loops]
        method = itk.ElastixRegistrationMethod[type(fixed[0]), type(fixed[0])].New()
        # elastix sorts its inputs' numbers as text, and so mixes up five views unless all have two digits.
        for _ in range(10):
            method.AddFixedMask(image(np.zeros(plane.shape, np.uint8), plane))
        method.RemoveFixedMask()
        for number, (_, grid) in enumerate(loops):
            verb = "Add" if number else "Set"
            getattr(method, f"{verb}FixedImage")(fixed[number])
            getattr(method, f"{verb}MovingImage")(moving[number])
            getattr(method, f"{verb}FixedMask")(
                image(_painted(wall, grid, margin_mm) * sampled[number], grid)
            )
        method.SetParameterObject(settings)
        method.SetLogToConsole(False)
        method.Update()
        found = method.GetTransformParameterObject().GetParameterMap(0)
        numbers = {
            name: np.array(found[name], float)
            for name in ("GridSize", "GridOrigin", "GridSpacing", "GridDirection", "TransformParameters")
        }
        return _moved_by_spline(numbers, points, plane if flat else None)

    return step


def _moved_by_spline(numbers: dict[str, np.ndarray], points: np.ndarray, plane: Grid | None) -> np.ndarray:
    axes = len(numbers["GridSize"])
    own = (plane.lps_to_index(points) * plane.spacing)[:, :2] if plane else points
    steps = numbers["GridDirection"].reshape(axes, axes).T * numbers["GridSpacing"]
    index = np.linalg.solve(steps, (own - numbers["GridOrigin"]).T)[::-1]
    coefficients = numbers["TransformParameters"].reshape(axes, *numbers["GridSize"][::-1].astype(int))
    shifts = np.column_stack(
        [ndimage.map_coordinates(each, index, prefilter=False, mode="nearest") for each in coefficients]
    )
    return points + (shifts @ plane.direction[:, :2].T if plane else shifts)


def _demons(loops: list, smoothing: float = 2.5, levels: float = 3, iterations: float = 20) -> Step:
    """Demons takes one view, so each is registered alone, and their displacements are then combined by least
    squares: a thick slice counts for the directions in its plane, and less the further off it lies."""

    def field(fixed: sitk.Image, moving: sitk.Image) -> sitk.Image:
        found = None
        for level in reversed(range(int(levels))):
            finest = min(fixed.GetSpacing())
            factors = [max(1, int(2**level * finest / spacing + 0.3)) for spacing in fixed.GetSpacing()]
            small_fixed, small_moving = (sitk.BinShrink(each, factors) for each in (fixed, moving))
            method = sitk.FastSymmetricForcesDemonsRegistrationFilter()
            method.SetNumberOfIterations(int(iterations))
            method.SetStandardDeviations(
                [smoothing * min(1, 1.5 * finest / each) for each in fixed.GetSpacing()]
            )
            start = (
                []
                if found is None
                else [sitk.Resample(found, small_fixed, useNearestNeighborExtrapolator=True)]
            )
            found = method.Execute(small_fixed, small_moving, *start)
        return sitk.GetArrayFromImage(found)

    def step(frame: int, following: int, wall: np.ndarray, points: np.ndarray) -> np.ndarray:
        normal, pull = np.tile(1e-6 * np.eye(3), (len(points), 1, 1)), np.zeros_like(points)
        for voxels, grid in loops:
            axes = 2 if grid.is_plane else 3
            pair = [
                sitk.GetImageFromArray(voxels[each].astype(np.float32).squeeze())
                for each in (frame, following)
            ]
            for each in pair:
                each.SetSpacing(grid.spacing[:axes].tolist())
            index = grid.lps_to_index(points)
            own = [
                ndimage.map_coordinates(each, index.T[axes - 1 :: -1], order=1, mode="nearest")
                for each in np.moveaxis(field(*pair), -1, 0)
            ]
            off_mm = np.abs(index[:, 2] - np.clip(index[:, 2], 0, grid.size[2] - 1)) * grid.spacing[2]
            trust = np.array([1, 1, 1 if grid.spacing[2] < 3 and axes == 3 else 1e-3 * (axes == 3)])
            seen = (grid.direction * trust) @ grid.direction.T / (1 + (off_mm / 5) ** 2)[:, None, None]
            normal += seen
            pull += np.einsum("nij,nj->ni", seen, np.column_stack(own) @ grid.direction[:, :axes].T)
        return points + np.linalg.solve(normal, pull[..., None])[..., 0]

    return step


if __name__ == "__main__":
    case_folder, tool, *given = sys.argv[1:]
    numbers = {name: float(value) for name, value in (each.split("=") for each in given)}
    np.save(Path(case_folder, f"{tool}.npy"), follow(Path(case_folder), tool, numbers))
