"""The library's messages, in the console's words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from CardiacMotionLib.model.errors import InputError, respell


class ConsoleError(InputError):
    """Prints options as the logic's arguments. `args[0]` keeps the library's words, for the panel."""

    def __str__(self) -> str:
        return respell(self.args[0], _argument)


@contextmanager
def consoleErrors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ConsoleError(error.args[0]).with_traceback(error.__traceback__) from None


def _argument(keyword: str) -> str:
    name = re.sub("_(.)", lambda found: found[1].upper(), keyword.replace("label", "segment"))
    return f"{name}="
