"""Small helpers on `slicer.mrmlScene`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import slicer

Node = Any
"""A MRML node; their classes have no type information."""


def nodesOf(className: str) -> list[Node]:
    scene = slicer.mrmlScene
    return [
        scene.GetNthNodeByClass(index, className) for index in range(scene.GetNumberOfNodesByClass(className))
    ]


def addNode(className: str, name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass(className, slicer.mrmlScene.GenerateUniqueName(name))


def inScene(node: Node) -> bool:
    return bool(slicer.mrmlScene.IsNodePresent(node))


def references(node: Node, role: str) -> list[Node]:
    found = (node.GetNthNodeReference(role, index) for index in range(node.GetNumberOfNodeReferences(role)))
    return [each for each in found if each]


def removeNode(node: Node) -> None:
    """Removes it together with its display and storage nodes and its subject hierarchy item."""
    if not inScene(node):
        return
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    if item := hierarchy.GetItemByDataNode(node):
        hierarchy.RemoveItem(item, False, False)
    for each in (node, *references(node, "display"), *references(node, "storage")):
        if inScene(each):
            slicer.mrmlScene.RemoveNode(each)


@contextmanager
def allOrNothing() -> Iterator[None]:
    """If the block fails, the nodes that it added go again."""
    before = set(nodesOf("vtkMRMLNode"))
    try:
        yield
    except BaseException:
        for node in reversed(nodesOf("vtkMRMLNode")):
            if (
                node not in before
                and not node.GetSingletonTag()
                and not node.IsA("vtkMRMLSubjectHierarchyNode")
            ):
                removeNode(node)
        raise


def nameOf(node: Node) -> str:
    """For messages."""
    return f'"{node.GetName()}"'
