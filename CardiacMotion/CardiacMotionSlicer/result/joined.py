"""Apical views that were measured together."""

import json
from base64 import b64decode
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..nodes.scene import Node, references
from .parts import Result
from .result import MotionResult

if TYPE_CHECKING:
    from CardiacMotionLib.mechanics.joined import JoinedViews
    from CardiacMotionLib.model.cine import Cine
    from CardiacMotionLib.model.motion import Motion

_SOURCE = "source"
_OWN_OPTIONS = ("end_diastole", "end_systole", "beat", "rejected", "view", "mirrored")


class JoinedResult(Result):
    """It has a copy of each view's motion, and so outlasts the results that it was made from."""

    FACTS = "CardiacMotion.Joined"

    @classmethod
    def create(cls, results: Sequence[MotionResult], joined: "JoinedViews") -> "JoinedResult":
        """`joined` was measured on the motions of `results`."""
        texts = {result.options.get("view") or result.motion.view: result.text for result in results}
        views = {
            view: {"packed": texts[view], "options": each.options.plain()}
            for view, each in joined.views.items()
        }
        frames = joined.motion.frames
        facts = {"frames": [frames.start, frames.stop], "joined_from": list(map(_state, results))}
        made = cls.added("Joined views", json.dumps(views), facts)
        for result in results:
            made.node.AddNodeReferenceID(_SOURCE, result.node.GetID())
        return made

    @property
    def sources(self) -> list[MotionResult]:
        """The results that it was made from, less those that were removed."""
        return list(map(MotionResult, references(self.node, _SOURCE)))

    @property
    def isOutdated(self) -> bool:
        """Whether one of them has since been corrected, or given other instants, rejections or names."""
        return any(_state(each) not in self.facts["joined_from"] for each in self.sources)

    @property
    def images(self) -> list[Node]:
        return [node for each in self.sources for node in each.images]

    @property
    def views(self) -> list[Node]:
        return [node for each in self.sources for node in each.views]

    @cached_property
    def unpacked(self) -> "dict[str, tuple[Motion, list[Cine]]]":
        """Each view's motion and previews."""
        from CardiacMotionLib.io.results import unpack_result

        return {
            view: unpack_result(b64decode(each["packed"])) for view, each in json.loads(self.text).items()
        }

    def measured(self) -> "JoinedViews":
        """The library's measurements, as they were joined."""
        from CardiacMotionLib.mechanics.joining import measure_together
        from CardiacMotionLib.mechanics.measurements import Options

        views = json.loads(self.text)
        return measure_together(
            [(motion, vars(Options.of_summary(views[view]))) for view, (motion, _) in self.unpacked.items()]
        )


def _state(result: MotionResult) -> list[object]:
    """All that joining takes from it."""
    options = (result.summary or {}).get("options", {})
    return [result.facts.get("checksum"), *(options.get(name) for name in _OWN_OPTIONS)]
