"""CardiacMotion beside elastix, demons and DIS optical flow, on the same files and the same cores.

    python -m benchmarks.compare [CASE ...] [--search] [--peer NAME]

It needs the extra `benchmark`. The real scans need CARDIACMOTION_DATA, and the two video clips ffmpeg.
`--search` improves each peer's settings on the cases, and keeps them in peer_settings.json.
"""

import contextlib
import io
import json
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np

from CardiacMotionLib import cli, read_result

from . import cases
from .peers.following import follow
from .peers.search import LADDERS, Settings, climbed

_SETTINGS = Path(__file__).with_name("peer_settings.json")
# These take the settings found for a case of their kind.
_LIKE = dict.fromkeys(["echo-paper", "echo-decorrelating", "echo-poor", "echo-human"], "echo-scar")
_LIKE |= {
    "tags-faded": "tags-planes",
    "tags-breath-holds": "tags-planes",
    "pairs-held-out": "pairs-tuned-on",
    "cine-loop": "cine-contours",
}

Outcome = tuple[np.ndarray, float]
"""The scores, of which the first ranks, and the seconds: both as means over the subjects."""


def _ours(subjects: list[cases.Case], folder: Path) -> Outcome:
    scores, seconds = [], 0.0
    for case in subjects:
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            cli.main([*case.arguments(), f"--output={folder}", "--overwrite"], standalone_mode=False)
        seconds += time.perf_counter() - start
        scores.append(list(case.score(read_result(folder).carry(case.scored)).values()))
    return np.mean(scores, axis=0), seconds / len(subjects)


def _theirs(subjects: list[cases.Case], peer: str, settings: Settings) -> Outcome:
    start = time.perf_counter()
    tracks = [follow(case, peer, settings) for case in subjects]
    seconds = time.perf_counter() - start
    scores = [list(case.score(each).values()) for case, each in zip(subjects, tracks, strict=True)]
    return np.mean(scores, axis=0), seconds / len(subjects)


def _error(name: str, subjects: list[cases.Case], peer: str, settings: Settings) -> float:
    try:
        scores, seconds = _theirs(subjects, peer, settings)
    except Exception as failure:  # settings on which a peer gives up are not its best
        click.echo(f"{name} {peer} {settings}: {str(failure)[-200:]}", err=True)
        return np.inf
    click.echo(f"{name} {peer} {settings}: {scores.round(3)} in {seconds:.0f} s", err=True)
    return scores[0]


def _cell(outcome: Outcome | None) -> str:
    if outcome is None:
        return ""
    scores, seconds = outcome
    return (
        f"{' / '.join(f'{value:.2f}' if value > 1 else f'{value:.3f}' for value in scores)} ({seconds:.1f} s)"
    )


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(cases.NAMES), metavar="[CASE]...")
@click.option("--search", is_flag=True, help="Search the peers' settings instead.")
@click.option("--peer", "only", multiple=True, type=click.Choice(list(LADDERS)), help="Run only these peers.")
def main(names: tuple[str, ...], search: bool, only: tuple[str, ...]) -> None:
    data = Path(os.environ["CARDIACMOTION_DATA"]) if "CARDIACMOTION_DATA" in os.environ else None
    click.echo(
        f"| Case | CardiacMotion | {' | '.join(LADDERS)} | Ratio |\n" + "|---" * (len(LADDERS) + 3) + "|"
    )
    for name in names or (cases.NAMES if data else cases.PHANTOMS):
        if search and name in _LIKE:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            subjects = cases.build(name, Path(scratch), data)
            known = json.loads(_SETTINGS.read_text())[_LIKE.get(name, name)]
            known = {peer: settings for peer, settings in known.items() if peer in (only or LADDERS)}
            if search:
                for peer, settings in known.items():
                    best = climbed(peer, settings, partial(_error, name, subjects, peer))
                    kept = json.loads(_SETTINGS.read_text())
                    kept[name][peer] = best
                    _SETTINGS.write_text(json.dumps(kept, indent=1) + "\n")
                continue
            ours = _ours(subjects, Path(scratch, "result"))
            theirs = {peer: _theirs(subjects, peer, settings) for peer, settings in known.items()}
            ratio = ours[0][0] / min(scores[0] for scores, _ in theirs.values())
            cells = [name, _cell(ours), *(_cell(theirs.get(peer)) for peer in LADDERS), f"{ratio:.2f}"]
            click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
