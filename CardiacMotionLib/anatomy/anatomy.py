"""The one model of what the user drew on the reference frame."""

from concurrent.futures import Future
from functools import cached_property, lru_cache

from ..model.mask import Mask
from ..model.threads import in_background
from .axis import unit
from .body import Body
from .borders import Borders, borders_of
from .landmarks import Landmarks
from .outline import Outline
from .recognition import NoVentricle, check_landmarks, check_shape
from .repair import on_thin_slices, without_skips
from .shell import fit_shell
from .tracing import trace_outline

_SAME_WAY = 0.8  # the cosine within which landmarks confirm the mask's own long axis
_BORDER_POINTS = 8000  # about 2 mm apart on a ventricle


class Anatomy:
    """A mask, repaired: as a body that says where to match, and, if it is one, as a ventricle's surfaces."""

    def __init__(self, drawn: Mask) -> None:
        self.drawn = drawn
        self._fit: Future[Outline] | None = None

    def begin(self) -> Future[Outline]:
        """Fit the surfaces on another thread, so that the images can be prepared meanwhile."""
        self._fit = self._fit or in_background(lambda: self._traced(Landmarks()))
        return self._fit

    def adopt(self, outline: Outline) -> None:
        """Take the surfaces that were fitted to this mask before."""
        self._fit = Future()
        self._fit.set_result(outline)

    @property
    def fitted(self) -> Outline | None:
        """The surfaces, if their fit has been begun and succeeds."""
        return self._fit.result() if self._fit and not self._fit.exception() else None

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
        if landmarks.towards_apex is None:
            outline = self.begin().result().marked(landmarks)
        elif (
            (own := self.fitted)
            and own.shape == "ventricle"
            and own.own_axis().direction @ unit(landmarks.towards_apex) > _SAME_WAY
        ):
            outline = own.marked(landmarks)
        else:  # the way to the apex tells which opening is the base, and a ring from a horseshoe
            outline = self._traced(landmarks)
        check_shape(outline)
        check_landmarks(outline)
        return outline

    def _traced(self, landmarks: Landmarks) -> Outline:
        return trace_outline(fit_shell(self.drawn, landmarks.towards_apex), landmarks)


@lru_cache(maxsize=4)
def anatomy_of(mask: Mask) -> Anatomy:
    """The same object for the same mask, so that tracking, correcting and measuring build it once."""
    return Anatomy(mask)
