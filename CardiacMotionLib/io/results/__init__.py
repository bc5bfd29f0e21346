"""The result folder: a motion saved without loss, in plain files that other programs open too."""

from .folder import pack_result, read_result, unpack_result, write_result
from .previews import make_previews, read_previews
from .replacement import check_files, check_output, is_whole, replace_files, replace_folder
from .tissue import followed_points
from .trajectories import Trajectories

__all__ = [
    "Trajectories",
    "check_files",
    "check_output",
    "followed_points",
    "is_whole",
    "make_previews",
    "pack_result",
    "read_previews",
    "read_result",
    "replace_files",
    "replace_folder",
    "unpack_result",
    "write_result",
]
