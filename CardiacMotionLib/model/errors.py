"""The one exception for input that the user can mend, and how its messages name options."""

import re
from collections.abc import Callable

_KEYWORDS = (
    "acquisition",
    "cycle",
    "end_diastole",
    "end_systole",
    "frame_time_ms",
    "frames",
    "fresh",
    "la_curve",
    "la_label",
    "label",
    "landmarks",
    "mask_at",
    "mirrored",
    "overwrite",
    "points_at",
    "reference_frame",
    "rv_curve",
    "rv_label",
    "spacing",
    "time_axis",
    "trust_mask",
    "view",
)
_QUOTED_KEYWORD = re.compile(f"`({'|'.join(_KEYWORDS)})`")


class InputError(Exception):
    """Input that the user can mend.

    Its message names the file, the cause and the remedy, and an option by its keyword in backticks. A file's
    path may identify the patient, so keep the message out of anything that is shared.

    Example:
        >>> try:
        ...     views = read_views("study")
        ... except InputError as error:
        ...     print(error)
    """


def respell(text: str, spell: Callable[[str], str]) -> str:
    """A message or warning in an interface's own words: each `keyword` becomes `spell(keyword)`.

    Other text in backticks, as a file's name may hold, stays as it is.
    """
    return _QUOTED_KEYWORD.sub(lambda found: spell(found[1]), text)


def with_flags(text: str) -> str:
    """With its options spelt as on the command line, which the report names too."""
    return respell(text, lambda keyword: "--" + keyword.removesuffix("_ms").replace("_", "-"))
