"""The methods' settings, built from their own descriptions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from CardiacMotionLib.model.settings import Setting

from ..choices import METHODS, Choices
from .form import Form, Rows, Widget, row

_IN_THE_STEPS = ("acquisition", "trust_mask")  # they hold for one study, and settings for all


def addSettings(form: Form, parent: Rows, choices: Choices) -> None:
    section = form.section(parent, "settings", _("Settings"), collapsed=True)
    for method in METHODS:
        _addMethod(form, section, choices, method)


def settingControl(
    form: Form, name: str, described: Setting, read: Callable[[], Any], write: Callable[[Any], Any]
) -> Widget:
    if described.choices:
        return form.choice(
            name, _(described.help), lambda: [(_(each), each) for each in described.choices], read, write
        )
    if limits := described.limits:
        # One more decimal than the default and the limits have.
        digits = max(len(f"{each:f}".rstrip("0").partition(".")[2]) for each in (described.default, *limits))
        decimals = 0 if isinstance(described.default, int) else digits + 1
        return form.number(
            name, _(described.help), read, write, lambda: limits, unit=described.unit, decimals=decimals
        )
    return form.check(name, "", _(described.help), read, write)


def _addMethod(form: Form, section: Rows, choices: Choices, method: str) -> None:
    kind = METHODS[method].settings
    rows = form.group(section, visible=lambda: choices.method == method)
    preset = form.choice(
        f"{method}.preset",
        _("'paper' is the method as published, with none of this module's additions."),
        lambda: [(_(name), name) for name in kind.PRESETS],
        partial(choices.preset, method),
        partial(choices.usePreset, method),
    )
    reset = form.button(
        f"{method}.reset",
        _("Reset"),
        _("Return to the preset's values."),
        lambda: choices.usePreset(method, choices.preset(method)),
    )
    rows.add(row(preset, reset), _("Preset"))

    def current(name: str) -> Any:
        return getattr(choices.settings(method), name)

    for described in kind.describe():
        name = described.name
        if name in _IN_THE_STEPS:
            continue
        control = settingControl(
            form,
            f"{method}.{name}",
            described,
            partial(current, name),
            partial(choices.changeSetting, method, name),
        )
        label = name.removesuffix(f"_{described.unit}").replace("_", " ").capitalize()
        rows.add(control, _(label))
