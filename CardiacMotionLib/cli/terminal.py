"""What commands tell the user on stderr while they work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..model.errors import with_flags
from ..model.progress import Progress

_CHECKED_SHARE = 0.1  # by then the input has been accepted, so that a refusal stands alone in a log


def warn(text: str) -> None:
    click.echo(f"Warning: {with_flags(text)}", err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar on a terminal, and writes a line a step into a log."""
    if not sys.stderr.isatty():
        steps = set()

        def log(share: float, step: str) -> None:
            if share > _CHECKED_SHARE and step not in steps:
                steps.add(step)
                click.echo(f"{share:4.0%} {step}", err=True)

        yield log
        return

    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining} {desc}"
    with tqdm(total=1.0, bar_format=layout, mininterval=0.2, miniters=0, leave=False) as bar:

        def draw(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 0.999) - bar.n)

        yield draw
