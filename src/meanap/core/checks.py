"""Checks on the numbers that users give as options."""

import math
from numbers import Integral, Real
from typing import Any

from meanap.core.errors import InputError, quote


def check_number(
    name: str, value: Any, *, at_least: float = -math.inf, above: float = -math.inf
) -> None:
    """Refuse what is not a finite number past the bound."""
    if not (isinstance(value, Real) and math.isfinite(value) and at_least <= float(value) > above):
        bound = f" above {above}" if above > at_least else f" of {at_least} or more"
        bound *= max(above, at_least) > -math.inf
        raise InputError(f"{name} cannot be {quote(value)}. Give a number{bound}.")


def check_count(name: str, value: Any, at_least: int = 1, at_most: int = 2**31 - 1) -> None:
    """Refuse what is not a whole number in the range."""
    if not (isinstance(value, Integral) and at_least <= int(value) <= at_most):
        raise InputError(
            f"{name} cannot be {quote(value)}. Give a whole number from {at_least} to {at_most:,}."
        )


def check_seed(seed: Any, name: str = "seed") -> None:
    """Refuse what cannot seed the random numbers."""
    check_count(name, seed, 0, 2**32 - 1)


def check_rel(rel: Any) -> None:
    """Refuse what is neither None nor a grade."""
    if rel is not None:
        check_number("rel", rel, at_least=0)
