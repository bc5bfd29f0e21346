"""What the user drew on other frames than the reference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .errors import InputError
from .mask import Mask
from .points import Points

MasksAt = Mapping[int, Mask] | Iterable[tuple[int, Mask]] | None
PointsAt = Mapping[int, Points] | Iterable[tuple[int, Points]] | None


@dataclass(frozen=True, eq=False)
class Annotations:
    """Pairs of a frame and what was drawn on it. A frame may have several."""

    masks: tuple[tuple[int, Mask], ...] = ()
    """The wall, the cavity or both; whole, or only some slices."""
    points: tuple[tuple[int, Points], ...] = ()
    """Where tracked points, by their labels, lie on that frame."""

    @classmethod
    def of(cls, mask_at: MasksAt, points_at: PointsAt) -> "Annotations":
        """From the keywords of those names. A label sequence gives the frame that it is listed under."""
        masks = []
        for frame, mask in _pairs(mask_at, Mask, "mask_at"):
            if mask.by_frame and frame not in mask.by_frame:
                raise InputError(
                    f"{mask.name} is a label sequence whose frame {frame} is empty. Name a frame that it has."
                )
            masks.append((frame, mask.by_frame.get(frame, mask)))
        return cls(tuple(masks), _pairs(points_at, Points, "points_at"))

    def __bool__(self) -> bool:
        return bool(self.masks or self.points)

    def __add__(self, other: "Annotations") -> "Annotations":
        return Annotations(self.masks + other.masks, self.points + other.points)

    @property
    def frames(self) -> set[int]:
        return {frame for frame, _ in (*self.masks, *self.points)}


def _pairs(given: Mapping | Iterable | None, kind: type, keyword: str) -> tuple:
    wanted = f"`{keyword}` takes a {kind.__name__} for each frame, as in {{9: {kind.__name__.lower()}}}."
    try:
        pairs = [
            (frame, drawn) for frame, drawn in (given.items() if isinstance(given, Mapping) else given or ())
        ]
    except (TypeError, ValueError):
        raise InputError(wanted) from None
    if not all(isinstance(drawn, kind) and hasattr(frame, "__index__") for frame, drawn in pairs):
        raise InputError(wanted)
    return tuple((int(frame), drawn) for frame, drawn in pairs)
