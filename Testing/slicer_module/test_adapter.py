"""The `qt` adapter accepts nothing that Slicer's PythonQt refuses."""

import ast
import json
import pathlib

import numpy as np
import pytest
from PySide6.QtWidgets import QSpinBox

from Testing.harness import pythonqt
from Testing.harness.pythonqt import qt


def answer(expression):
    """As the recording has it: the last statement's repr, or "!" if anything raised, in a slot too."""
    combo = qt.QComboBox()
    combo.addItem("a", 1)
    combo.addItem("b", 2)
    names = {"b": qt.QPushButton("hi"), "c": combo, "d": qt.QDoubleSpinBox(), "L": []}
    names |= {"s": pythonqt.Wrapper(QSpinBox()), "qt": qt, "np": np, "pathlib": pathlib}
    *statements, last = ast.parse(expression.replace("\\n", "\n")).body
    pythonqt.slot_errors.clear()
    try:
        exec(ast.unparse(ast.Module(statements, [])), names)
        value = repr((eval if isinstance(last, ast.Expr) else exec)(ast.unparse(last), names))
    except Exception:
        return "!"
    return "!" if pythonqt.slot_errors else value


def test_it_is_never_laxer_than_the_recorded_pythonqt(data, monkeypatch):
    recorded = json.loads((data.parent / "pythonqt-behaviour.json").read_text())
    monkeypatch.setattr(pythonqt, "require_checked", lambda name: None)
    answers = {expression: answer(expression) for expression in recorded}
    given = {expression: value for expression, value in answers.items() if value != "!"}
    assert given == {expression: recorded[expression] for expression in given}
    assert len(given) > len(recorded) / 3


@pytest.mark.parametrize(
    "expression",
    [
        "b.text()",
        "b.colour=1",
        "b.text=5",
        "qt.QLabel(text='a')",
        "b.connect('clikced()', print)",
        "d.connect('valueChanged(int)', print)",
        "b.connect('toggled(bool)', lambda: 1 / 0); b.native.toggled.emit(True)",
        "qt.QDial()",
        "b.animateClick()",
    ],
)
def test_mistakes_and_unchecked_names_fail(expression):
    assert answer("b.text") == "'hi'"
    assert answer(expression) == "!"
