"""A simulated left ventricle with exactly known motion, and its echo and MRI."""

from .echo import PAPER_ECHO, echo_phantom
from .heart import Heart
from .phantom import Phantom
from .tagged import PAPER_TAGS, tagged_phantom

__all__ = ["PAPER_ECHO", "PAPER_TAGS", "Heart", "Phantom", "echo_phantom", "tagged_phantom"]
