"""Placing points with the mouse."""

from collections.abc import Collection

import slicer

from .scene import Node


def interactionNode() -> Node:
    return slicer.mrmlScene.GetNodeByID("vtkMRMLInteractionNodeSingleton")


def selectionNode() -> Node:
    return slicer.mrmlScene.GetNodeByID("vtkMRMLSelectionNodeSingleton")


def isPlacing(node: Node | None) -> bool:
    placing = interactionNode().GetCurrentInteractionMode() == interactionNode().Place
    return bool(node and placing and selectionNode().GetActivePlaceNodeID() == node.GetID())


def startPlacing(node: Node) -> None:
    """Click after click. However that ends, Slicer's place-mode persistence is then as it was before."""
    stopPlacing()
    interaction = interactionNode()
    persistence = interaction.GetPlaceModePersistence()
    node.SetDisplayVisibility(True)
    node.SetControlPointPlacementStartIndex(-1)
    selectionNode().SetReferenceActivePlaceNodeClassName(node.GetClassName())
    selectionNode().SetReferenceActivePlaceNodeID(node.GetID())
    interaction.SetPlaceModePersistence(True)
    interaction.SetCurrentInteractionMode(interaction.Place)

    def restore(caller: Node, event: str) -> None:
        interaction.RemoveObserver(tag)
        interaction.SetPlaceModePersistence(persistence)

    tag = interaction.AddObserver(interaction.InteractionModeChangedEvent, restore)


def stopPlacing() -> None:
    interactionNode().SetCurrentInteractionMode(interactionNode().ViewTransform)


def nextLabel(node: Node) -> str | None:
    """The label of the point that the next click places, if it has one already."""
    waiting = _waiting(node)
    return node.GetNthControlPointLabel(waiting[0]) if waiting else None


def skipNext(node: Node) -> None:
    """Passes over the labelled point that the next click would place."""
    node.SetNthControlPointPositionMissing(_waiting(node)[0])
    node.SetControlPointPlacementStartIndex(-1)


def answered(node: Node) -> list[int]:
    """The indices of the points that were clicked or skipped."""
    return _withStatus(node, (node.PositionDefined, node.PositionMissing))


def undoLast(node: Node, keptLabels: Collection[str]) -> None:
    """Takes back the last click or skip. A point with one of `keptLabels` waits for its click again."""
    index = answered(node)[-1]
    if node.GetNthControlPointLabel(index) in keptLabels:
        node.UnsetNthControlPointPosition(index)
    else:
        node.RemoveNthControlPoint(index)


def _waiting(node: Node) -> list[int]:
    return _withStatus(node, (node.PositionUndefined, node.PositionPreview))


def _withStatus(node: Node, statuses: Collection[int]) -> list[int]:
    indices = range(node.GetNumberOfControlPoints())
    return [index for index in indices if node.GetNthControlPointPositionStatus(index) in statuses]
