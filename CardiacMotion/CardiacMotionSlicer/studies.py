"""Views that were loaded together: their names, and the method that suits them."""

import uuid
from collections.abc import Sequence
from pathlib import PurePath

from CardiacMotionLib.model.cine import Cine
from CardiacMotionLib.model.errors import InputError

from .nodes.images import imageNodes, isLooseSlices, viewsOf
from .nodes.scene import Node, allOrNothing
from .nodes.sequences import addViews

_STUDY, _SOURCE = "CardiacMotion.Study", "CardiacMotion.Source"
_PARALLEL_COSINE = 0.94  # within 20°
_SQUARE_COSINE = 0.5  # within 30° of a right angle


def addStudy(cines: Sequence[Cine], source: str, name: str | None = None) -> list[Node]:
    """A sequence for each view. `source` says where they came from.

    MRI views are named by their planes. An echo loop has `name`, or its file's, and is a study of its own.
    """
    from CardiacMotionLib.tracking.acquisition import laid_out_as_mri

    isMri = laid_out_as_mri(cines)
    names = _planeNames(cines) if isMri else [name or PurePath(cine.name).name for cine in cines]
    with allOrNothing():
        views = addViews(cines, names)
    study = uuid.uuid4().hex  # scenes can be merged, so a count would not do
    for view in views:
        view.SetAttribute(_SOURCE, source)
        if isMri:
            view.SetAttribute(_STUDY, study)
    return views


def studyOf(node: Node) -> list[Node]:
    """The views that were loaded with it, itself included."""
    study = node.GetAttribute(_STUDY)
    return [each for each in imageNodes() if each.GetAttribute(_STUDY) == study] if study else [node]


def titleOf(node: Node) -> str:
    """Its name, and where it came from."""
    name, source = node.GetName() or "", node.GetAttribute(_SOURCE)
    if not source:
        return name
    return source if PurePath(source).name == name else f"{name} ({source})"


def methodFor(nodes: Sequence[Node]) -> str:
    """Registration for MRI, and speckle tracking for all else."""
    from CardiacMotionLib.tracking.acquisition import laid_out_as_mri

    try:
        views = [view for node in nodes for view in viewsOf(node)]
    except InputError:  # the panel says what is wrong with them
        return "speckle"
    return "multiview" if laid_out_as_mri(views) or isLooseSlices(nodes[0]) else "speckle"


def _planeNames(cines: Sequence[Cine]) -> list[str]:
    """The stack of most slices is taken for the short axis, and the others are named by their angle to it."""
    stack = max((cine.grid for cine in cines), key=lambda grid: grid.size[2])
    kinds = []
    for cine in cines:
        cosine = abs(cine.grid.normal @ stack.normal)
        if stack.is_plane:
            kind = "Plane"
        elif cosine > _PARALLEL_COSINE:
            kind = "Short axis"
        else:
            kind = "Long axis" if cosine < _SQUARE_COSINE else "Oblique"
        kinds.append(kind if cine.grid.is_plane else f"{kind}, {cine.grid.size[2]} slices")
    return [
        f"{kind} {kinds[: place + 1].count(kind)}" if kinds.count(kind) > 1 else kind
        for place, kind in enumerate(kinds)
    ]
