"""What commands tell the user on stderr while they work."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..model.progress import Progress


def warn(text: str) -> None:
    click.echo(f"Warning: {text}", err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar. It starts late, so that a quick refusal stands alone."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:30}| {elapsed}<{remaining} {desc}"
    with tqdm(total=1.0, bar_format=layout, delay=0.5, mininterval=0.2, miniters=0, leave=False) as bar:

        def progress(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 0.999) - bar.n)

        yield progress
