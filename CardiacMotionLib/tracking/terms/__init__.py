"""The terms Eₖ of the objective.

Each module here has a function `terms(problem)`, which returns those of its terms that apply. A new file is
found by itself.
"""

import pkgutil
from importlib import import_module

from ..problem import Problem
from ..solver import Term


def terms_of(problem: Problem) -> list[Term]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [term for module in modules for term in module.terms(problem)]
