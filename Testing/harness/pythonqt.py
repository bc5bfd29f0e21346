"""Slicer's `qt` module, on PySide6. It may refuse what PythonQt accepts, never the reverse.

Only the names that checked.md lists exist. What PythonQt would merely print, such as a
misspelt signal or an exception in a slot, raises here or is kept in `slot_errors`.
"""

import enum
import inspect
import os
import re
import warnings
import weakref
from functools import cache
from pathlib import Path
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

_PAGE = Path(__file__).with_name("checked.md")
_PROPERTY_TYPES = {"bool": bool, "int": int, "double": (int, float), "QString": str}

slot_errors = []


@cache
def checked_names():
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", _PAGE.read_text(encoding="utf-8")))))


def require_checked(name):
    if name not in checked_names():
        raise AttributeError(f"{name} is not listed as checked in {_PAGE.name}")


@cache
def application():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    return QtWidgets.QApplication([])


class _Enum(int):
    """An int, as in PythonQt, that remembers what PySide6 needs back."""


def wrap(value):
    if isinstance(value, enum.Enum):
        number = _Enum(value.value)
        number.native = value
        return number
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, QtCore.QObject) or type(value).__module__.startswith("PySide6"):
        return Wrapper(value)
    if callable(value):
        return Callable(value)
    return value


def unwrap(value):
    return value.native if isinstance(value, Wrapper | Callable | _Enum) else value


class Callable:
    """A method or a class."""

    def __init__(self, native):
        self.native = native

    def __call__(self, *arguments):
        application()
        if any(argument is None for argument in arguments):
            raise TypeError("PythonQt and PySide6 convert None differently")
        return wrap(self.native(*map(unwrap, arguments)))

    def __getattr__(self, name):
        require_checked(name)
        return wrap(getattr(self.native, name))


class Wrapper:
    """A C++ object. Its properties are attributes and hide their getters, and it takes no new attributes."""

    def __init__(self, native):
        vars(self)["native"] = native

    @property
    def _meta(self):
        # Not metaObject(): PySide6 ties its result to one object, and voids it for all when that one goes.
        return type(self.native).staticMetaObject

    def __getattr__(self, name):
        require_checked(name)
        if described := self._property(name):
            return wrap(described.read(self.native))
        member = getattr(self.native, name)
        if isinstance(member, QtCore.SignalInstance):
            raise AttributeError(f'use connect("{name}(...)", slot), which names the overload')
        return wrap(member)

    def __setattr__(self, name, value):
        require_checked(name)
        described = self._property(name)
        if not described or name == "singleShot":  # QTimer's static function hides that property
            raise AttributeError(f"{type(self.native).__name__} has no property {name}")
        wanted = _PROPERTY_TYPES.get(described.typeName(), Wrapper | _Enum)
        if not isinstance(value, wanted) or not described.write(self.native, unwrap(value)):
            raise AttributeError(f"{name} cannot be set to {value!r}")

    def __str__(self):
        return str(self.native)

    def connect(self, signature, slot):
        name = signature.partition("(")[0]
        require_checked(name)
        meta = self._meta
        if meta.indexOfSignal(signature) < 0:
            raise ValueError(f"{meta.className()} has no signal {signature}")
        sent = meta.method(meta.indexOfSignal(signature)).parameterCount()
        # PythonQt trims the arguments only for plain functions and methods.
        if inspect.isfunction(slot) or inspect.ismethod(slot):
            parameters = inspect.signature(slot, follow_wrapped=False).parameters.values()
            if all(each.kind != each.VAR_POSITIONAL for each in parameters):
                sent = min(sent, len(parameters))

        def call(first=None, second=None):
            try:
                slot(*wrap((first, second)[:sent]))
            except Exception as error:
                slot_errors.append(error)

        if name == "clicked":  # PySide6 picks the overload by the slot's required arguments
            self.native.clicked.connect(lambda checked: call(checked))
        else:
            getattr(self.native, name).connect(call)
        return True

    def _property(self, name):
        if not isinstance(self.native, QtCore.QObject):
            return None
        meta = self._meta
        return meta.property(meta.indexOfProperty(name)) if meta.indexOfProperty(name) >= 0 else None


class QObject(Wrapper):
    """The base of a Python class that filters events. Such a class does take new attributes."""

    __setattr__ = object.__setattr__

    def __init__(self):
        super().__init__(_Filter(weakref.ref(self)))


class _Filter(QtCore.QObject):
    def __init__(self, owner):
        super().__init__()
        self._owner = owner

    def eventFilter(self, watched, event):
        try:
            with warnings.catch_warnings(
                action="ignore", category=DeprecationWarning
            ):  # Qt 6 on Qt 5's names
                return bool(self._owner()) and self._owner().eventFilter(wrap(watched), wrap(event))
        except Exception as error:
            slot_errors.append(error)
            return False


def _find(name):
    require_checked(name)
    return Callable(getattr(next(each for each in (QtCore, QtGui, QtWidgets) if hasattr(each, name)), name))


qt = ModuleType("qt")
qt.QObject, qt.__getattr__ = QObject, _find
