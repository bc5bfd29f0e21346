"""What a report is called, which its folder keeps from one measuring to the next."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

_FILE = "report.json"


@dataclass(frozen=True)
class Heading:
    name: str = ""
    """The study's code, or the user's name for it. Never taken from a file or a path."""
    in_cohort: bool = False
    """Whether a cohort's index lies beside the result folder."""

    def changed(self, name: str | None, in_cohort: bool | None) -> "Heading":
        """With those that are not None."""
        return Heading(
            self.name if name is None else name, self.in_cohort if in_cohort is None else in_cohort
        )


def read_heading(folder: Path) -> Heading:
    with suppress(OSError, ValueError, LookupError, TypeError):  # measuring again mends a damaged file
        kept = json.loads((folder / _FILE).read_bytes())
        return Heading(str(kept["name"]), bool(kept["in_cohort"]))
    return Heading()


def write_heading(folder: Path, heading: Heading) -> None:
    if heading != Heading():
        (folder / _FILE).write_text(json.dumps(asdict(heading)), encoding="utf-8")
