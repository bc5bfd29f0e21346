"""Apical views that were measured together."""

import json
from base64 import b64decode
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from .parts import Result
from .result import MotionResult

if TYPE_CHECKING:
    from CardiacMotionLib.mechanics.joined import JoinedViews
    from CardiacMotionLib.model.cine import Cine
    from CardiacMotionLib.model.motion import Motion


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
        return cls.added("Joined views", json.dumps(views), {"frames": [frames.start, frames.stop]})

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
