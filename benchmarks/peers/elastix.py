"""elastix's B-spline registration: frame to frame, or of a whole loop at once."""

import itk
import numpy as np
import SimpleITK as sitk
from scipy import ndimage, special

from CardiacMotionLib import Grid
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.model.sampling import sample

from . import Step

_SLAB_SLICES, _SLAB_STEP_MM = 5, 6.0
_GRID = ("GridSize", "GridOrigin", "GridSpacing", "GridDirection")
_METHOD = itk.ElastixRegistrationMethod  # loads ITK now, so that no timing includes that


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


def pairwise(
    loops: list, grid_mm: float, levels: int, iterations: int, margin_mm: float, bending: float
) -> Step:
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
    chosen |= {name: [value] * (len(loops) + bool(bending)) for name, value in each_view.items()}
    if bending:
        chosen["Metric"][-1] = "TransformBendingEnergyPenalty"
    # Thick slices and slabs are not smoothed across.
    schedule = [
        2 ** (level - 1) * (axis < 2 or plane.spacing[2] < 3)
        for level in range(int(levels), 0, -1)
        for axis in range(axes)
    ]
    chosen |= {
        "Registration": [
            "MultiMetricMultiResolutionRegistration"
            if len(chosen["Metric"]) > 1
            else "MultiResolutionRegistration"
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
    chosen[f"Metric{len(loops)}Weight"] = [str(bending)]
    settings.AddParameterMap(chosen)

    def step(frame: int, following: int, wall: np.ndarray, points: np.ndarray) -> np.ndarray:
        fixed = [image(voxels[frame].astype(np.float32), grid) for voxels, grid in loops]
        moving = [image(voxels[following].astype(np.float32), grid) for voxels, grid in loops]
        method = _METHOD[type(fixed[0]), type(fixed[0])].New()
        # elastix sorts its inputs' numbers as text, and so mixes up five views unless all have two digits.
        for _ in range(10):
            method.AddFixedMask(image(np.zeros(plane.shape, np.uint8), plane))
        method.RemoveFixedMask()
        # The penalty is a metric too, and so needs images and a mask of its own.
        for place, number in enumerate([*range(len(loops)), 0][: len(chosen["Metric"])]):
            grid = loops[number][1]
            verb = "Add" if place else "Set"
            getattr(method, f"{verb}FixedImage")(fixed[number])
            getattr(method, f"{verb}MovingImage")(moving[number])
            getattr(method, f"{verb}FixedMask")(
                image(_painted(wall, grid, margin_mm) * sampled[number], grid)
            )
        method.SetParameterObject(settings)
        method.SetLogToConsole(False)
        method.Update()
        found = method.GetTransformParameterObject().GetParameterMap(0)
        numbers = {name: np.array(found[name], float) for name in (*_GRID, "TransformParameters")}
        return _moved_by_spline(numbers, points, plane if flat else None)

    return step


def groupwise(
    loop: tuple, reference: int, wall: np.ndarray, points: np.ndarray, settings: dict[str, float]
) -> np.ndarray:
    """The tracks of `points` through one view, all of whose frames are registered to their mean."""
    voxels, grid = loop
    axes, levels = 2 if grid.is_plane else 3, int(settings["levels"])

    def image(frames: np.ndarray) -> object:
        made = itk.image_from_array(np.ascontiguousarray(frames[:, 0] if grid.is_plane else frames))
        made.SetSpacing([*grid.spacing[:axes].tolist(), 1.0])
        return made

    maps = itk.ParameterObject.New()
    chosen = dict(maps.GetDefaultParameterMap("groupwise", levels, float(settings["grid_mm"])))
    smoothed = [axis < axes and grid.spacing[axis] < 3 for axis in range(axes + 1)]
    schedule = [2**level if each else 1 for level in reversed(range(levels)) for each in smoothed]
    chosen |= {
        "Metric": ["PCAMetric2" if settings["pca"] else "VarianceOverLastDimensionMetric"],
        "ImagePyramidSchedule": [str(factor) for factor in schedule],
        "ImageSampler": ["RandomSparseMask"],
        "MaximumNumberOfIterations": [str(int(settings["iterations"]))],
        "WriteResultImage": ["false"],
        "ErodeMask": ["false"],
    }
    maps.AddParameterMap(chosen)
    frames = image(voxels.astype(np.float32))
    method = _METHOD[type(frames), type(frames)].New()
    method.SetFixedImage(frames)
    method.SetMovingImage(frames)
    method.SetFixedMask(image(np.broadcast_to(_painted(wall, grid, settings["margin_mm"]), voxels.shape)))
    method.SetParameterObject(maps)
    method.SetLogToConsole(False)
    method.Update()
    found = method.GetTransformParameterObject().GetParameterMap(0)
    lattice = {name: np.array(found[name], float) for name in _GRID}
    by_frame = np.array(found["TransformParameters"], float).reshape(len(voxels), -1)

    def from_mean(frame: int, places: np.ndarray) -> np.ndarray:
        numbers = lattice | {"TransformParameters": by_frame[frame]}
        if grid.is_plane:
            return _moved_by_spline(numbers, places, grid)
        own = grid.lps_to_index(places) * grid.spacing
        return grid.index_to_lps(_moved_by_spline(numbers, own, None) / grid.spacing)

    in_mean = points
    for _ in range(20):
        in_mean = in_mean - (from_mean(reference, in_mean) - points) / 2
    return np.array([from_mean(frame, in_mean) for frame in range(len(voxels))])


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
