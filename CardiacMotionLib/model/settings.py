"""Settings whose default, unit, range and help stand once, for the command line and the panel to read."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from .errors import InputError


@dataclass(frozen=True)
class Setting:
    """One setting's description. Its type is its default's: bool, int, float, or str with `choices`."""

    name: str
    default: Any
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        if self.choices:
            valid, wanted = value in self.choices, "one of " + ", ".join(self.choices)
        elif self.limits:
            low, high = self.limits
            whole = isinstance(self.default, int)
            valid = isinstance(value, Integral if whole else Real) and low <= float(value) <= high
            wanted = f"a {'whole ' * whole}number from {low:g} to {high:g} {self.unit}".strip()
        else:
            valid, wanted = isinstance(value, bool), "true or false"
        if not valid:
            raise InputError(f"The setting {self.name} is {value!r}; it must be {wanted}.")


def setting(default: Any, help: str, **details: Any) -> Any:
    """A dataclass field with the rest of `Setting`'s fields as its description."""
    return field(default=default, metadata={"help": help, **details})


@dataclass(frozen=True)
class Settings:
    """Base of the frozen dataclasses whose fields are made with `setting`."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"default": {}}

    def __post_init__(self) -> None:
        for described in self.describe():
            described.check(getattr(self, described.name))

    @classmethod
    def describe(cls) -> list[Setting]:
        """Every keyword of the constructor, with its default, unit, range and help.

        A value out of its range raises InputError.
        """
        return [Setting(each.name, each.default, **each.metadata) for each in fields(cls)]

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """A preset's values, with `changes` on top. A method's "paper" is that method as published."""
        if name not in cls.PRESETS:
            raise InputError(f"There is no preset {name!r}; choose one of {', '.join(cls.PRESETS)}.")
        return cls(**cls.PRESETS[name] | changes)


@dataclass(frozen=True)
class TrackingSettings(Settings):
    """What both methods can be told."""

    acquisition: str = setting(
        "auto",
        "What the images are, which decides what they can show. 'auto' tells from the images.",
        choices=("auto", "echo", "tagged", "cine"),
    )
    trust_mask: bool = setting(False, "Go on with a mask that seems not to fit the images.")
    cycle: str = setting(
        "auto",
        "What the frames cover: one whole cycle or several beats, whose drift is then removed, or only part"
        " of a cycle. 'auto' tells from the images.",
        choices=("auto", "whole", "several", "partial"),
    )
    coherence_mm: float = setting(12.0, "Distance over which tissue moves alike.", unit="mm", limits=(3, 60))
    stiffness: float = setting(
        1.0,
        "Weight of coherence against the images, whose own weight follows their noise.",
        limits=(0.01, 100),
    )
    grid_mm: float = setting(
        7.0, "Distance between the B-spline's control points.", unit="mm", limits=(3, 40)
    )
    dynamics: bool = setting(True, "Predict and smooth the motion over time.")
    refine: bool = setting(
        True, "Finish with one solve over all frames, on patches that deform with the tissue."
    )
    incompressible: bool = setting(
        True, "In that solve, keep the wall's volume, if all three directions are seen."
    )
    borders: bool = setting(
        True, "In that solve, follow the blood's border in plain cine and apical 2D echo, and cine's annulus."
    )
    wall_shear: bool = setting(True, "Let the motion change faster across the wall than along it.")

    @property
    def measure(self) -> str:
        """How the solve over all frames compares them."""
        return "correlation"
