"""A simulated left ventricle with exactly known motion, and its echo and MRI."""

from .apical import apical_phantom
from .echo import PAPER_ECHO, echo_phantom
from .four_chamber import FourChambers, four_chamber_phantom
from .heart import Heart
from .phantom import Phantom
from .tagged import PAPER_TAGS, tagged_phantom

__all__ = [
    "PAPER_ECHO",
    "PAPER_TAGS",
    "FourChambers",
    "Heart",
    "Phantom",
    "apical_phantom",
    "echo_phantom",
    "four_chamber_phantom",
    "tagged_phantom",
]
