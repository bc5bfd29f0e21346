"""How far a motion is from reference tracks."""

from pathlib import Path
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...model.motion import Motion
from ...tracking.multiview.alignment import Alignment
from ..files import first_few, folded
from ..points import read_position_table
from .tissue import followed_points

_SAME_START_MM = 1.0

_Track = dict[int, np.ndarray]


def compare_tracks(motion: Motion, path: Path) -> dict[str, Any]:
    """Scores over all positions in the table at `path`, by frame and by label, as plain JSON values.

    A track is compared with the tracked point of its label. If there is none, its own position is carried
    through the motion. The frame that a track starts from is not scored, since its error is zero by design.
    """
    alignment = Alignment(motion)
    warnings = alignment.doubts
    tracks = _aligned(_read_tracks(path, motion, warnings), alignment)
    starts = _starts(motion, tracks, warnings)
    if lone := [label for label, (frame, _) in starts.items() if tracks[label].keys() == {frame}]:
        warnings.append(f"{first_few(lone)} have no position but their start, and are not scored.")
    carried = motion.carry(np.reshape([start for _, start in starts.values()], (-1, 3)))
    labels, frames, misses = [], [], []
    for column, (label, (start_frame, _)) in enumerate(starts.items()):
        track = carried[:, column]
        for frame in sorted(tracks[label].keys() - {start_frame}):
            labels.append(label)
            frames.append(frame)
            misses.append(track[[motion.row(frame), motion.row(start_frame)]] - tracks[label][frame])
    if not misses:
        raise InputError(
            " ".join([f"{path} has no position to score.", *warnings])
            + " Give the tracked points' labels, or each track's position in the reference frame,"
            f" {motion.reference_frame}, and in another of {motion.frames[0]} to {motion.frames[-1]}."
        )
    distances = np.linalg.norm(misses, axis=-1)
    return _scores(distances) | {
        "by_frame": _scores_by(frames, distances),
        "by_label": _scores_by(labels, distances),
        "warnings": warnings,
    }


def _read_tracks(path: Path, motion: Motion, warnings: list[str]) -> dict[str, _Track]:
    """Labels that differ only in case or Unicode form are one, unless tracked points differ so."""
    followed = dict.fromkeys(followed_points(motion).labels)
    spellings = {folded(label): label for label in reversed(followed)}
    tracks: dict[str, _Track] = {}
    outside = set()
    for row, position in read_position_table(path):
        if not row["label"] or not row["frame"] or row.number("frame") % 1:
            raise InputError(
                f"{path}, line {row.line}: a position needs a label and a frame, counted from 0."
            )
        label, frame = row["label"], int(row.number("frame"))
        if label not in followed:
            label = spellings.setdefault(folded(label), label)
        if frame not in motion.frames:
            outside.add(frame)
        elif tracks.setdefault(label, {}).setdefault(frame, position) is not position:
            raise InputError(
                f"{path}, line {row.line}: {label} is in frame {frame} twice. Keep one of the rows."
            )
    if outside:
        warnings.append(
            f"The frames {first_few(sorted(outside))} were not tracked, and are left out."
            " Frames count from 0."
        )
    return tracks


def _aligned(tracks: dict[str, _Track], alignment: Alignment) -> dict[str, _Track]:
    positions = np.reshape([at for track in tracks.values() for at in track.values()], (-1, 3))
    moved = iter(positions + alignment.of_clicks(positions))
    return {label: {frame: next(moved) for frame in track} for label, track in tracks.items()}


def _starts(
    motion: Motion, tracks: dict[str, _Track], warnings: list[str]
) -> dict[str, tuple[int, np.ndarray]]:
    """For each track that can be scored: the frame it starts from, and its place in the reference frame."""
    followed = followed_points(motion)
    places = dict(zip(followed.labels, followed.positions, strict=True))
    reference = motion.reference_frame
    starts = {label: (reference, places[label]) for label in tracks if label in places}
    if apart := [
        label
        for label in starts
        if np.linalg.norm(tracks[label].get(reference, places[label]) - places[label]) > _SAME_START_MM
    ]:
        warnings.append(f"{first_few(apart)} start elsewhere than the tracked points of the same label.")

    others = {
        label: reference if reference in track else min(track)
        for label, track in tracks.items()
        if label not in places
    }
    for frame in sorted(set(others.values())):
        labels = np.array([label for label in others if others[label] == frame], object)
        found = motion.carry_back(np.array([tracks[label][frame] for label in labels]), frame)
        known = np.isfinite(found).all(axis=1)
        known[known] = motion.evidence.near(found[known]).seen
        starts |= {label: (frame, place) for label, place in zip(labels[known], found[known], strict=True)}
    if unseen := [label for label in others if label not in starts]:
        warnings.append(f"{first_few(unseen)} lie away from the tissue that was tracked, and are left out.")
    return starts


def _scores_by(keys: list[Any], distances: np.ndarray) -> dict[Any, dict[str, Any]]:
    rows: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return {key: _scores(distances[rows[key]]) for key in sorted(rows)}


def _scores(distances: np.ndarray) -> dict[str, Any]:
    """Of [position, (tracked, untracked)]."""
    errors, untracked = distances.T
    scores = {
        "mean_mm": errors.mean(),
        "sd_mm": errors.std(),
        "median_mm": np.median(errors),
        "p95_mm": np.percentile(errors, 95),
        "max_mm": errors.max(),
        "untracked_mm": untracked.mean(),
    }
    return {"count": len(errors)} | {name: round(float(value), 4) for name, value in scores.items()}
