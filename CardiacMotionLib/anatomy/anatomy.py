"""The one model of what the user drew on the reference frame."""

from concurrent.futures import Future
from functools import cached_property, lru_cache

from ..model.mask import Mask
from ..model.threads import in_background
from .body import Body
from .borders import Borders, borders_of
from .landmarks import Landmarks
from .outline import Outline
from .recognition import NoVentricle, check_landmarks, check_shape
from .repair import on_thin_slices, without_skips
from .shell import fit_shell
from .tracing import trace_outline

_BORDER_POINTS = 8000  # about 2 mm apart on a ventricle


class Anatomy:
    """A mask, repaired: as a body that says where to match, and, if it is one, as a ventricle's surfaces.

    The surfaces are fitted on another thread from the start, while the images are prepared.
    """

    def __init__(self, drawn: Mask) -> None:
        self.drawn = drawn
        self._outline: Future[Outline] = in_background(lambda: self._traced(Landmarks()))

    @cached_property
    def wall(self) -> Mask:
        """The mask without skipped slices, and without the steps of thick ones."""
        return on_thin_slices(without_skips(self.drawn))

    @cached_property
    def body(self) -> Body:
        return Body(self.wall)

    @cached_property
    def borders(self) -> Borders:
        return borders_of(self.wall, sliced=self.wall.grid.spacing[2] < self.drawn.grid.spacing[2]).some(
            _BORDER_POINTS
        )

    @cached_property
    def ventricle(self) -> Outline | None:
        """Its outline by the mask alone; None if the mask is no left ventricle's wall."""
        try:
            return self.outline(Landmarks())
        except NoVentricle:
            return None

    def outline(self, landmarks: Landmarks) -> Outline:
        """Raises NoVentricle for a mask that is none, and InputError for landmarks that do not fit it."""
        # Only the direction of the apex can change the surfaces, by telling which opening is the base.
        known = landmarks.towards_apex is not None
        outline = self._traced(landmarks) if known else self._outline.result().marked(landmarks)
        check_shape(outline)
        check_landmarks(outline)
        return outline

    def _traced(self, landmarks: Landmarks) -> Outline:
        return trace_outline(fit_shell(self.drawn, landmarks.towards_apex), landmarks)


@lru_cache(maxsize=2)
def anatomy_of(mask: Mask) -> Anatomy:
    """The same object for the same mask, so that tracking, correcting and measuring build it once."""
    return Anatomy(mask)
