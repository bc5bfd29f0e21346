"""The benchmark's cases: files for the tools to read, and how to score where they carry some points.

The defaults were chosen on other seeds and heart shapes than these. The real scans were in view all along.
"""

import csv
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import interpolate, ndimage
from scipy.spatial import KDTree

from CardiacMotionLib import Cine, Grid, Mask, read_mask, read_points, read_views
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.io.masks import write_mask
from CardiacMotionLib.model.sampling import sample
from CardiacMotionLib.phantom import PAPER_ECHO, PAPER_TAGS, Heart, Phantom, echo_phantom, tagged_phantom

from . import experts
from .real import CineStudy, pairs

Scores = dict[str, float]
"""Lower is better, and the first is the one that ranks."""


@dataclass(frozen=True)
class Case:
    command: str
    images: list[Path]
    scored: np.ndarray
    """Points [n, 3] of the reference frame."""
    score: Callable[[np.ndarray], Scores]
    """Of where they went: [frame, n, 3]."""
    mask: Path | None = None
    label: str | None = None
    points: Path | None = None
    reference_frame: int = 0

    def arguments(self) -> list[str]:
        """For the command line."""
        options = {
            "mask": self.mask,
            "label": self.label,
            "points": self.points,
            "reference-frame": self.reference_frame,
        }
        given = [f"--{name}={value}" for name, value in options.items() if value is not None]
        return [self.command, *map(str, self.images), *given]


def save_view(view: Cine, path: Path) -> Path:
    image = sitk.JoinSeries([to_image(frame, view.grid) for frame in view.voxels])
    image.SetSpacing(
        [*view.grid.spacing, 0.04 if view.times_ms is None else np.diff(view.times_ms).mean() / 1000]
    )
    sitk.WriteImage(image, path)
    return path


def _saved(
    folder: Path, command: str, views: list[Cine], mask: Mask, scored: np.ndarray, score: Callable
) -> Case:
    write_mask(mask, folder / "wall.nrrd")
    images = [save_view(view, folder / f"view{number}.nii") for number, view in enumerate(views)]
    return Case(command, images, scored, score, folder / "wall.nrrd")


def _errors(truth: np.ndarray, plane: Grid, tracks: np.ndarray) -> Scores:
    miss = tracks - truth
    if plane.is_plane:
        miss -= (miss @ plane.normal)[..., None] * plane.normal
    errors = np.linalg.norm(miss, axis=-1)[1:]
    peak = np.linalg.norm(truth - truth[0], axis=-1).mean(axis=1)[1:].argmax()
    return {"mean": errors.mean(), "p95": np.percentile(errors, 95), "end-systole": errors[peak].mean()}


def _some(mask: Mask, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(mask.positions())[:count]


def simulated(make: partial[Phantom], folder: Path) -> Case:
    phantom = make()
    scored = _some(phantom.mask, 500)
    score = partial(_errors, phantom.truth(scored), phantom.mask_grid)
    return _saved(
        folder,
        "track" if make.func is echo_phantom else "register",
        phantom.views,
        phantom.mask,
        scored,
        score,
    )


_ADULT = Heart(
    radius_mm=25.5, length_mm=82, thickness_mm=9, ejection=0.64, ovality=-0.04, tilt_deg=(70, -35, 110)
)
_SMALL = Heart(
    radius_mm=22, length_mm=74, thickness_mm=11, ejection=0.7, apex_rotation_deg=13, tilt_deg=(140, 10, -60)
)
_SCARRED = replace(_ADULT, scar_deg=310, scar_level=0.55)
_DILATED = Heart(35, 90, 8.5, 6.5, ejection=0.26, base_rotation_deg=-2, apex_rotation_deg=3, delay=0.12)
_HUMAN = {"size": (160, 144, 192), "spacing_mm": 0.75, "frames": 20}
_ROUTINE = {"size": (112, 108, 124), "spacing_mm": 1.0, "frames": 18}

PHANTOMS: dict[str, partial[Phantom]] = {
    "echo-paper": partial(echo_phantom, _SMALL, **PAPER_ECHO, seed=101),
    "echo-human": partial(echo_phantom, _ADULT, **_HUMAN, seed=102),
    "echo-decorrelating": partial(echo_phantom, _ADULT, **_ROUTINE, wavelength_mm=0.77, seed=103),
    "echo-scar": partial(echo_phantom, _SCARRED, **_ROUTINE, seed=104),
    "echo-dilated": partial(echo_phantom, _DILATED, **_ROUTINE, seed=105),
    "echo-poor": partial(
        echo_phantom, _ADULT, **_ROUTINE | {"frames": 15}, dropout_deg=300, clutter=0.45, noise=0.3, seed=106
    ),
    "echo-faint": partial(
        echo_phantom,
        replace(_ADULT, ejection=0.2, base_rotation_deg=-1, apex_rotation_deg=3),
        compressed=False,
        frames=10,
        seed=113,
    ),
    "echo-2d": partial(echo_phantom, _ADULT, size=(260, 280, 1), spacing_mm=0.42, frames=45, seed=107),
    "tags-stacks": partial(tagged_phantom, _SMALL, **PAPER_TAGS, seed=108),
    "tags-planes": partial(tagged_phantom, _ADULT, frames=11, beats=None, seed=109),
    "tags-faded": partial(tagged_phantom, _SCARRED, frames=22, fading_ms=500, noise=0.09, seed=110),
    "tags-breath-holds": partial(tagged_phantom, _ADULT, frames=11, beats=None, breath_hold_mm=2.5, seed=111),
    "untagged": partial(tagged_phantom, _ADULT, frames=11, beats=None, tag_mm=None, gap_mm=2, seed=112),
}


def _mismatch(view: Cine, reference: int, tracks: np.ndarray) -> Scores:
    """Without a reference: how unlike the reference frame each frame is, once carried back."""
    carried = [
        sample(frame.astype(np.float32), view.grid, at) for frame, at in zip(view.voxels, tracks, strict=True)
    ]
    # Squeezing the tissue onto whatever is bright also raises the correlation, so that is counted too.
    pairs = KDTree(tracks[reference]).query_pairs(4.0, output_type="ndarray")[::20]
    lengths = np.linalg.norm(tracks[:, pairs[:, 0]] - tracks[:, pairs[:, 1]], axis=-1)
    torn = (np.abs(np.log2(lengths / lengths[reference] + 1e-9)) > 1).any(axis=0)
    return {
        "1 - correlation": 1 - np.delete(np.corrcoef(carried)[reference], reference).mean(),
        "torn": torn.mean(),
    }


def _masked(
    command: str, image: str, mask: str, label: str | None, reference: int, data: Path, _: Path
) -> Case:
    scored = _some(read_mask(data / mask, label), 3000)
    score = partial(_mismatch, read_views(data / image)[0], reference)
    return Case(command, [data / image], scored, score, data / mask, label, reference_frame=reference)


def _apical(data: Path, _: Path) -> Case:
    image, points = data / "echo-2d/apical.dcm", data / "echo-2d/apical-points.csv"
    around = np.random.default_rng(0).uniform(-4, 4, (300, 3)) * (1, 1, 0)
    scored = (read_points(points).positions[:, None] + around).reshape(-1, 3)
    return Case("track", [image], scored, partial(_mismatch, read_views(image)[0], 0), points=points)


def _clip(name: str, size: tuple[int, int], pixel_mm: float, wall: list, data: Path, folder: Path) -> Case:
    """An uncalibrated video. `pixel_mm` is an estimate, and `wall` a model-labelled mid-line in pixels."""
    decode = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        data / "echo-2d" / name,
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-",
    ]
    voxels = np.frombuffer(subprocess.run(decode, capture_output=True, check=True).stdout, np.uint8)
    grid = Grid((*size, 1), np.array([pixel_mm, pixel_mm, 1]))
    view = Cine(voxels.reshape(-1, *grid.shape), grid)
    line = (
        interpolate.make_interp_spline(np.linspace(0, 1, len(wall)), wall)(np.linspace(0, 1, 400)) * pixel_mm
    )
    mask = Mask(KDTree(line).query(grid.centres()[..., :2])[0] < 4.5, grid)
    return _saved(folder, "track", [view], mask, _some(mask, 3000), partial(_mismatch, view, 0))


def _contour_gap(target: np.ndarray, frame: int, tracks: np.ndarray) -> Scores:
    return {"mm to the contours": KDTree(tracks[frame]).query(target)[0].mean()}


def _multiview(data: Path, _: Path) -> Case:
    folder = data / "cine-multiview"
    with (folder / "contours.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[1] == "endocardium"]
    end_systole = 10
    first, last = (
        np.array([row[2:] for row in rows if int(row[0]) == frame], float) for frame in (0, end_systole)
    )
    # The contours lie in a few planes, which tissue leaves, so it is the whole surface that is carried.
    endocardium = experts.surface_through(first, read_mask(folder / "wall.nrrd"))
    score = partial(_contour_gap, last, end_systole)
    return Case("register", [folder / "dicom"], endocardium, score, folder / "wall.nrrd")


def _cavity_gap(cavity: Mask, frame: int, tracks: np.ndarray) -> Scores:
    distance = experts.echo_distance_mm if cavity.grid.is_plane else experts.cine_distance_mm
    return {"mm to the experts'": distance(tracks[frame], cavity)}


def _stack(name: str, data: Path, _: Path) -> Case:
    study = CineStudy.read(data, name)
    full, empty = (Mask(each.cavity, each.grid) for each in (study.mask, study.later))
    score = partial(_cavity_gap, empty, study.end_systole)
    images, labels = CineStudy.paths(data, name)
    return Case(
        "register", [images], experts.dense_endocardium(full), score, labels, "2", None, study.end_diastole
    )


def _labelled_echo(data: Path, folder: Path) -> Case:
    (loop,) = read_views(data / "echo-labelled/loop-a2c.nii.gz", time_axis=2)
    labels = read_mask(data / "echo-labelled/loop-a2c-labels.nii.gz", 2, time_axis=2)
    first, last = labels.by_frame[0], labels.by_frame[loop.frame_count - 1]
    endocardium = experts.plane_outline(Mask(first.cavity, first.grid), first)
    return _saved(
        folder, "track", [loop], first, endocardium, partial(_cavity_gap, Mask(last.cavity, last.grid), -1)
    )


def _warped(
    command: str, image: str, mask: str, label: str | None, frame: int, data: Path, folder: Path
) -> Case:
    """One real frame, squeezed, twisted and shifted through 12 frames, with fresh noise."""
    view, wall = read_views(data / image)[0], read_mask(data / mask, label)
    centre, axes, rng = wall.probes.mean(axis=0), view.grid.direction, np.random.default_rng(0)

    def carry(points: np.ndarray, amount: float) -> np.ndarray:
        x, y, z = np.moveaxis((points - centre) @ axes, -1, 0)
        ring = (x + 1j * y) * (1 - 0.2 * amount * np.exp(-(x * x + y * y) / 2500))
        ring = ring * np.exp(1j * amount * (0.08 + z / 300)) + amount * (2 - 1j + 1.5 * np.sin(y / 15))
        return centre + np.stack([ring.real, ring.imag, z * (1 - 0.1 * amount)], axis=-1) @ axes.T

    amounts, targets = np.sin(np.pi * np.arange(12) / 12) ** 2, view.grid.centres()
    source, frames = view.voxels[frame].astype(np.float32), []
    for amount in amounts:
        origins = targets.copy()
        for _ in range(25):
            origins -= carry(origins, amount) - targets
        warped = ndimage.map_coordinates(
            source, np.moveaxis(view.grid.lps_to_index(origins), -1, 0)[::-1], mode="nearest"
        )
        frames.append(
            warped + rng.normal(0, 0.1 * source[wall.voxels].std(), warped.shape).astype(np.float32)
        )
    scored = _some(wall, 500)
    score = partial(_errors, np.array([carry(scored, amount) for amount in amounts]), view.grid)
    return _saved(folder, command, [Cine(np.array(frames), view.grid)], wall, scored, score)


_AORTA = ("track", "echo-3d/aortic-root.nii.gz", "echo-3d/aortic-root-labels.nii.gz", "all", 4)
_TAGS = ("register", "tagged-slice/tagged.nii.gz", "tagged-slice/wall.nrrd", None, 0)
_FOUR_CHAMBER = [
    (455, 470),
    (435, 370),
    (440, 260),
    (460, 150),
    (520, 90),
    (600, 125),
    (655, 240),
    (675, 360),
    (650, 460),
]
_LONG_AXIS = [
    (310, 450),
    (255, 350),
    (235, 250),
    (250, 150),
    (320, 105),
    (400, 140),
    (445, 240),
    (480, 340),
    (520, 440),
]

WARPED: dict[str, Callable[[Path, Path], Case]] = {
    "warped-echo": partial(_warped, *_AORTA),
    "warped-tags": partial(_warped, *_TAGS),
}
REAL: dict[str, Callable[[Path, Path], Case]] = {
    "cine-multiview": _multiview,
    "cine-contours": partial(_stack, "cine-contours"),
    "cine-loop": partial(_stack, "cine-loop"),
    "echo-labelled": _labelled_echo,
    "tagged-slice": partial(_masked, *_TAGS),
    "aortic-root": partial(_masked, *_AORTA),
    "apical": _apical,
    "four-chamber": partial(_clip, "four-chamber.mp4", (1024, 768), 0.22, _FOUR_CHAMBER),
    "long-axis": partial(_clip, "long-axis.mp4", (630, 584), 0.205, _LONG_AXIS),
}
_PAIRS = {"pairs-tuned-on": 0, "pairs-held-out": 1}
NAMES = [*_PAIRS, *REAL, *WARPED, *PHANTOMS]


def build(name: str, folder: Path, data: Path | None) -> list[Case]:
    """One case a subject."""
    if name in _PAIRS:
        return [_stack(subject, data, folder) for subject in pairs(data)[_PAIRS[name] :: 2]]
    return [simulated(PHANTOMS[name], folder) if name in PHANTOMS else (WARPED | REAL)[name](data, folder)]
