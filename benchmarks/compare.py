"""CardiacMotion beside elastix and SimpleITK's demons: the same files, the same cores, whole processes.

    python -m benchmarks.compare [CASE ...] [--search]

It needs the extra `benchmark`. The real scans need CARDIACMOTION_DATA, and the two video clips ffmpeg.
`--search` tries each peer's settings on each kind of case, and keeps the best in peer_settings.json.
"""

import json
import os
import tempfile
from pathlib import Path

import click
import numpy as np

from CardiacMotionLib.io.results import read_result

from . import cases, peers
from .process import Cost, run_module

_SETTINGS = Path(__file__).with_name("peer_settings.json")
# From the first value of each, one setting at a time is changed, and kept where that helps.
_SEARCH = {
    "elastix": {"margin_mm": [0, -1.5, 3], "grid_mm": [16, 10, 24], "levels": [2, 3]},
    "demons": {"smoothing": [2.5, 1.5, 4]},
}
# These take the settings found for a case of their kind.
_LIKE = dict.fromkeys(
    ["echo-paper", "echo-human", "echo-decorrelating", "echo-dilated", "echo-poor"], "echo-scar"
)
_LIKE |= dict.fromkeys(["tags-faded", "tags-breath-holds"], "tags-planes") | {"untagged": "cine-multiview"}


def _peer(case: cases.Case, folder: Path, peer: str, settings: dict) -> tuple[cases.Scores, Cost]:
    cost = run_module(
        "benchmarks.peers", folder, peer, *(f"{name}={value}" for name, value in settings.items())
    )
    return case.score(np.load(folder / f"{peer}.npy")), cost


def _searched(case: cases.Case, folder: Path, peer: str) -> dict:
    def error(settings: dict) -> float:
        try:
            scores = case.score(peers.follow(folder, peer, settings))
        except RuntimeError as failure:
            click.echo(f"{folder.name} {peer} {settings}: {str(failure)[-300:]}", err=True)
            return np.inf
        click.echo(f"{folder.name} {peer} {settings}: {_shown(scores)}", err=True)
        return next(iter(scores.values()))

    best = {name: values[0] for name, values in _SEARCH[peer].items()}
    lowest = error(best)
    for name, values in _SEARCH[peer].items():
        for value in values[1:]:
            if (found := error(best | {name: value})) < lowest:
                best, lowest = best | {name: value}, found
    return best


def _shown(scores: cases.Scores) -> str:
    return " / ".join(f"{value:.3f}" for value in scores.values())


def _row(name: str, case: cases.Case, folder: Path, settings: dict) -> str:
    cost = run_module("CardiacMotionLib", *case.arguments(), "--output", folder / "result", "--overwrite")
    motion = read_result(folder / "result")
    ours = case.score(motion.carry(case.scored))
    wall = case.scored if motion.mask is None else motion.mask.probes[::4]
    least_volume = np.linalg.det(motion.deformation_gradients(wall)).min()
    (elastix, elastix_cost), (demons, demons_cost) = (
        _peer(case, folder, peer, settings[peer]) for peer in _SEARCH
    )
    first = next(iter(ours))
    cells = [
        name,
        *map(_shown, (ours, elastix, demons)),
        f"{ours[first] / min(elastix[first], demons[first]):.2f}",
        " / ".join(f"{each.seconds:.1f}" for each in (cost, elastix_cost, demons_cost)),
        f"{cost.seconds / elastix_cost.seconds:.2f}",
        f"{cost.megabytes:.0f}",
        f"{least_volume:.2f}",
    ]
    return f"| {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(cases.NAMES), metavar="[CASE]...")
@click.option("--search", is_flag=True, help="Search the peers' settings instead.")
def main(names: tuple[str, ...], search: bool) -> None:
    data = Path(os.environ["CARDIACMOTION_DATA"]) if "CARDIACMOTION_DATA" in os.environ else None
    click.echo(
        "| Case | CardiacMotion | elastix | demons | Ratio | Seconds | Ratio | MB | Least det F |\n"
        + "|---" * 9
        + "|"
    )
    for name in names or (cases.NAMES if data else cases.PHANTOMS):
        if search and name in _LIKE:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, name)
            case = cases.build(name, folder, data)
            if search:
                found = {name: {peer: _searched(case, folder, peer) for peer in _SEARCH}}
                _SETTINGS.write_text(json.dumps(json.loads(_SETTINGS.read_text()) | found, indent=1) + "\n")
            else:
                click.echo(_row(name, case, folder, json.loads(_SETTINGS.read_text())[_LIKE.get(name, name)]))


if __name__ == "__main__":
    main()
