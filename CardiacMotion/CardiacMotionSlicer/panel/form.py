"""Sections of controls that show a value read from the scene, and write the user's changes back."""

from collections.abc import Callable, Sequence
from typing import Any

import ctk
import qt

from .dialogs import showError

_LABEL_WIDTH = 105

Widget = Any
Options = Sequence[tuple[str, Any]]
"""A list's entries: the text shown, and the value that it stands for."""


class Rows:
    """A widget's form layout. Labels are as wide in all of them, so that nested rows line up."""

    def __init__(self, widget: Widget) -> None:
        self.widget, self.layout = widget, qt.QFormLayout(widget)

    def add(self, field: Widget, label: str = "") -> None:
        if label:
            text = qt.QLabel(f"{label}:")
            text.minimumWidth = _LABEL_WIDTH
            self.layout.addRow(text, field)
        else:
            self.layout.addRow(field)


class Form:
    """The panel's controls. Each has a name, by which scripts and tests find it."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._updates: list[Callable[[], None]] = []
        self._updating = False

    def update(self) -> None:
        self._updating = True
        try:
            for update in self._updates:
                update()
        finally:
            self._updating = False

    def follow(self, read: Callable[[], Any], show: Callable[[Any], None]) -> None:
        """Calls `show` only on a change, so that playback does not disturb typing or open lists."""
        shown: list[Any] = []

        def update() -> None:
            if shown != [value := read()]:
                shown[:] = [value]
                show(value)

        self._updates.append(update)

    def bind(self, widget: Widget, **properties: Callable[[], Any]) -> Widget:
        for name, read in properties.items():
            self.follow(read, lambda value, name=name: setattr(widget, name, value))  # type: ignore[misc]
        return widget

    def attempt(self, action: Callable[[], Any]) -> None:
        """Does what the user asked for; a failure becomes a message."""
        if self._updating:
            return
        try:
            action()
        except Exception as error:
            showError(error)
        self._changed()

    def section(self, parent: Widget, name: str, title: str, *, collapsed: bool = False) -> Rows:
        """A collapsible section at the end of `parent`, which is `Rows` or the module's layout."""
        section = self._named(ctk.ctkCollapsibleButton(), name)
        section.text = title
        rows = Rows(section)
        (parent.add if isinstance(parent, Rows) else parent.addWidget)(section)
        section.collapsed = collapsed
        return rows

    def group(self, parent: Rows, visible: Callable[[], bool]) -> Rows:
        """Rows that are shown and hidden together."""
        group = self.bind(qt.QWidget(), visible=visible)
        rows = Rows(group)
        rows.layout.setContentsMargins(0, 0, 0, 0)
        parent.add(group)
        return rows

    def note(self, name: str, read: Callable[[], str]) -> Widget:
        """Plain text, which takes no room while there is none."""
        label = self._named(qt.QLabel(), name)
        label.textFormat = qt.Qt.PlainText
        label.wordWrap = True
        return self.bind(label, text=read, visible=lambda: bool(read()))

    def button(
        self, name: str, text: str, tip: str, action: Callable[[], Any], **bound: Callable[[], Any]
    ) -> Widget:
        button = self._named(qt.QPushButton(text), name, tip)
        button.focusPolicy = qt.Qt.StrongFocus  # on macOS too, a click must commit a number being typed
        button.connect("clicked()", lambda: self.attempt(action))
        return self.bind(button, **bound)

    def check(
        self, name: str, text: str, tip: str, read: Callable[[], bool], write: Callable[[bool], Any]
    ) -> Widget:
        box = self._named(qt.QCheckBox(text), name, tip)
        box.connect("toggled(bool)", lambda: self.attempt(lambda: write(box.checked)))
        self._updates.append(lambda: setattr(box, "checked", read()))
        return box

    def number(
        self,
        name: str,
        tip: str,
        read: Callable[[], float | None],
        write: Callable[[Any], Any],
        limits: Callable[[], Sequence[float]],
        *,
        unit: str = "",
        decimals: int = 0,
        unset: str = "",
    ) -> Widget:
        """With `unset`, one step below the limits shows that text, and stands for None."""
        box = self._named(qt.QDoubleSpinBox(), name, tip)
        box.decimals, box.singleStep = decimals, 10.0 ** -max(decimals - 1, 0)
        box.suffix, box.specialValueText = unit and f" {unit}", unset
        box.keyboardTracking = False
        below = 10.0**-decimals if unset else 0

        def value() -> float | None:
            if unset and box.value == box.minimum:
                return None
            return box.value if decimals else round(box.value)

        def update() -> None:
            low, high = limits()
            if (box.minimum, box.maximum) != (round(low - below, decimals), round(high, decimals)):
                box.setRange(low - below, high)
            if (wanted := read()) != value():
                box.value = box.minimum if wanted is None else float(wanted)

        box.connect("valueChanged(double)", lambda: self.attempt(lambda: write(value())))
        self._updates.append(update)
        return box

    def choice(
        self,
        name: str,
        tip: str,
        options: Callable[[], Options],
        read: Callable[[], Any],
        write: Callable[[Any], Any],
    ) -> Widget:
        box = self._named(qt.QComboBox(), name, tip)
        # Long node names must not widen the panel.
        box.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
        values = self._listed(box, options)
        box.connect("currentIndexChanged(int)", lambda index: self.attempt(lambda: write(values[index])))
        self._updates.append(
            lambda: setattr(box, "currentIndex", values.index(read()) if read() in values else -1)
        )
        return box

    def checklist(
        self,
        name: str,
        tip: str,
        options: Callable[[], Options],
        read: Callable[[], Sequence[Any]],
        write: Callable[[list[Any]], Any],
    ) -> Widget:
        box = self._named(qt.QListWidget(), name, tip)
        box.maximumHeight = 96
        values = self._listed(box, options)

        def ticked() -> list[Any]:
            return [value for row, value in enumerate(values) if box.item(row).checkState() == qt.Qt.Checked]

        def update() -> None:
            chosen = read()
            for row, value in enumerate(values):
                box.item(row).setCheckState(qt.Qt.Checked if value in chosen else qt.Qt.Unchecked)

        box.connect("itemChanged(QListWidgetItem*)", lambda: self.attempt(lambda: write(ticked())))
        self._updates.append(update)
        return box

    def _listed(self, box: Widget, options: Callable[[], Options]) -> list[Any]:
        """Keeps a combo box or list filled; returns the live list of its entries' values."""
        values: list[Any] = []

        def fill(entries: Options) -> None:
            box.clear()
            values[:] = [value for _, value in entries]
            for text, _ in entries:
                box.addItem(text)

        self.follow(options, fill)
        return values

    @staticmethod
    def _named(widget: Widget, name: str, tip: str = "") -> Widget:
        widget.objectName, widget.toolTip = name, tip
        return widget


def row(first: Widget, *others: Widget, even: bool = False) -> Widget:
    """A layout of widgets side by side. The first takes the spare room, unless they are `even`."""
    layout = qt.QHBoxLayout()
    layout.addWidget(first, 1)
    for widget in others:
        layout.addWidget(widget, int(even))
    return layout
