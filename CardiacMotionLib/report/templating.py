"""Jinja, as the report and the cohort's index use it."""

from typing import TYPE_CHECKING

from .style import number

if TYPE_CHECKING:
    from jinja2 import Environment


def template_environment(package: str) -> "Environment":
    """For the `templates/` of a package. It escapes all text, and refuses a name that is not defined."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than it saves in one page
    )
    environment.filters["number"] = number
    return environment
