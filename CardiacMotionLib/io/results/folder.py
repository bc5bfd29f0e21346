"""Writing and reading a motion: as a result folder, or as the bytes that a Slicer scene keeps."""

import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import fields
from io import BytesIO
from pathlib import Path

import numpy as np

from ...model.cine import Cine
from ...model.evidence import Evidence, Quality
from ...model.mask import Mask
from ...model.motion import Motion
from ...model.points import Points
from .chambers import read_lines, write_lines
from .description import read_description, reading, write_description
from .drawings import read_annotations, read_labels, write_annotations, write_labels
from .itk_files import read_image, read_transforms, write_image, write_transforms
from .previews import make_previews, read_previews, write_previews
from .replacement import replace_folder
from .surfaces import read_surfaces, write_surfaces
from .trajectories import Trajectories


def write_result(
    folder: str | Path,
    motion: Motion,
    views: Sequence[Cine] = (),
    *,
    overwrite: bool = False,
    previews: Sequence[Cine] | None = None,
) -> None:
    """Write a whole result folder, or nothing.

    Args:
        folder: A new or empty one.
        motion: What to save, with its masks, points and annotations.
        views: The images, from which small previews are cut for the report. Without them it has no pictures.
        overwrite: Replace an earlier result there. The user's own files stay.
        previews: In place of those cut from `views`.

    Raises:
        InputError: If the folder holds something else, or cannot be written.

    Example:
        >>> write_result("result", motion, views)
    """
    with replace_folder(folder, overwrite=overwrite) as draft:
        _write_motion(draft, motion, make_previews(motion, views) if previews is None else previews)
        trajectories = Trajectories.of(motion)
        trajectories.write_table(draft / "trajectories.csv")
        trajectories.write_curves(draft / "trajectories.mrk.json")


def read_result(folder: str | Path) -> Motion:
    """Read a result folder of this or an earlier release.

    Args:
        folder: From `write_result`, the command line or the Slicer module.

    Returns:
        The motion that `write_result` was given.

    Raises:
        InputError: If the folder is no result, is damaged, or is of a later release.

    Example:
        >>> measured = measure(read_result("result"), layer="endo")
    """
    folder = Path(folder)
    with reading(folder):
        run = read_description(folder)
        frames = range(run["frames"][0], run["frames"][-1] + 1)
        return Motion(
            *read_transforms(folder / "transforms", frames),
            frames=frames,
            reference_frame=run["reference_frame"],
            times_ms=None if run["times_ms"] is None else np.array(run["times_ms"], float),
            evidence=_read_evidence(folder / "evidence.npz"),
            mask=_read_mask(folder, run["chambers"]) if run["mask"] else None,
            points=run["points"] and Points(run["points"]["labels"], run["points"]["lps_mm"]),
            coverage=run["coverage"],
            repeats=tuple(run["repeats"]),
            acquisition=run["acquisition"],
            annotations=read_annotations(folder, run["annotations"]),
            view=run.get("view"),
            mirrored=run.get("mirrored", False),
            image_axes=np.array(run["image_axes_lps"], float) if run.get("image_axes_lps") else None,
            chambers=read_lines(folder, run.get("chamber_lines", [])),
            method=run["method"],
            settings=run["settings"],
            findings=run["findings"],
            warnings=tuple(run["warnings"]),
            format_version=run["format_version"],
        )


def pack_result(motion: Motion, previews: Sequence[Cine]) -> bytes:
    """A ZIP archive of the result folder, less what can be derived from the rest."""
    packed = BytesIO()
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        _write_motion(Path(scratch), motion, previews)
        for path in sorted(Path(scratch).rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return packed.getvalue()


def unpack_result(packed: bytes) -> tuple[Motion, list[Cine]]:
    """The motion and the previews that `pack_result` was given."""
    with tempfile.TemporaryDirectory() as scratch:
        with reading("the saved scene"), zipfile.ZipFile(BytesIO(packed)) as archive:
            archive.extractall(scratch)
        return read_result(scratch), read_previews(scratch)


def _write_motion(folder: Path, motion: Motion, previews: Sequence[Cine]) -> None:
    write_transforms(folder / "transforms", motion)
    write_previews(folder / "preview", previews)
    if motion.mask is not None:
        write_image(folder / "mask.nrrd", motion.mask.voxels.view(np.uint8), motion.mask.grid, compress=True)
        write_surfaces(folder, motion.mask)
        if motion.mask.chambers():
            write_labels(folder / "chambers.nrrd", motion.mask)
    write_lines(folder, motion.chambers)
    evidence = motion.evidence
    np.savez(
        folder / "evidence.npz",
        positions=evidence.positions,
        reach_mm=evidence.reach_mm,
        **vars(evidence.quality),
    )
    write_description(folder, motion, len(previews), write_annotations(folder, motion.annotations))


def _read_mask(folder: Path, has_chambers: bool) -> Mask:
    mask = read_labels(folder / "chambers.nrrd") if has_chambers else Mask(*read_image(folder / "mask.nrrd"))
    read_surfaces(folder, mask)
    return mask


def _read_evidence(path: Path) -> Evidence:
    with path.open("rb") as file, np.load(file) as arrays:
        quality = Quality(*(arrays[field.name] for field in fields(Quality)))
        return Evidence(arrays["positions"], quality, float(arrays["reach_mm"]))
