"""The command line."""

import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from .. import __version__
from ..model.errors import InputError, with_flags

# Each command's module, in the order of a user's work.
_HOMES = {
    "demo": "demo",
    "info": "info",
    "wall": "wall",
    "track": "tracking",
    "register": "tracking",
    "strain": "strain",
    "compare": "compare",
    "batch": "batch",
}
_ALLOCATIONS = 200_000  # between collections; at Python's 700, they take a tenth of a short command


class _MendableError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports a command only when it is asked for, and shows mendable input as one message."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # redirected on Windows, it lacks most of Unicode
            sys.stdout.reconfigure(errors="backslashreplace")
        # Our own threads do the work. Those of BLAS would only spin beside them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(_ALLOCATIONS)
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        return getattr(import_module(f"{__name__}.{_HOMES[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _MendableError(with_flags(str(error))) from error
        except click.UsageError as error:
            raise _MendableError(error.format_message()) from error


@click.group("cardiacmotion", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="CardiacMotion")
def main() -> None:
    """Measure heart wall motion and strain in echocardiography and in tagged or cine MRI.

    Positions are LPS millimetres, times are milliseconds, and frames count from 0. For research use only.
    """
