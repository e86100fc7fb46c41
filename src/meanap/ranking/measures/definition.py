"""A measure is a function of the hits, some parameters and a cutoff, with one canonical name."""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from meanap.core.errors import InputError, check_choice, quote, suggestion
from meanap.ranking.hits import Hits

Parameter = float | str | bool | None

# What a measure can do about ties beyond taking them in one order. It has a RANGE if moving a
# higher grade up never lowers it, and is EXPECTED if it keeps to the sums that `Hits` names.
RANGE, EXPECTED, THRESHOLD = "range", "expected", "threshold"
MAX_CUTOFF = 1 << 53


def mean(values: np.ndarray) -> float:
    """Sorted first, so that the order of queries cannot change the last bit."""
    return float(np.sort(values).mean())


def total(values: np.ndarray) -> float:
    """A whole number where it is one."""
    value = float(np.sort(values).sum())
    return int(value) if value.is_integer() else value


def _no_problem(**_: Any) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Definition:
    """A family of measures.

    The function takes the hits, then `k` if it has a cutoff, then its parameters as keywords with
    defaults; an `Annotated` one names the function that reads it. Its docstring is the definition
    that users read. `ties` holds what the measure supports of RANGE, EXPECTED and THRESHOLD, or
    gives that from the cutoff and parameters.
    `check` says what is wrong with them, if anything. A `share` lies between 0 and 1 and depends
    on relevance, so that `no_relevant=one` applies to it. A `graded` measure weighs every grade,
    and as in trec_eval the evaluation's `rel=` does not reach it.
    """

    name: str
    function: Callable[..., np.ndarray]
    ties: Collection[str] | Callable[..., Collection[str]] = ()
    label: str = ""
    aggregate: Callable[[np.ndarray], float] = mean
    check: Callable[..., str | None] = _no_problem
    share: bool = True
    graded: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A built-in one is pickled by name, and so comes back as itself."""
        from meanap.ranking.measures import registry

        if self in registry.BUILT_IN:
            return registry.built_in, (self.name,)
        return Definition, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def signature(self) -> dict[str, inspect.Parameter]:
        """The function's parameters after the hits."""
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    @property
    def defaults(self) -> dict[str, Any]:
        """The parameters that may stand in brackets, and their defaults."""
        own = {name: each.default for name, each in self.signature.items() if name != "k"}
        return own | {"judged_only": False}

    def choices(self, parameter: str) -> tuple[str, ...]:
        """The words that a parameter takes; none if it takes a number."""
        return self._hint(parameter, Literal)

    def _hint(self, parameter: str, kind: Any) -> tuple[Any, ...]:
        hint = self.signature[parameter].annotation if parameter in self.signature else None
        return get_args(hint) if get_origin(hint) is kind else ()

    def __call__(self, k: Any = None, **parameters: Any) -> "Measure":
        """The measure with this cutoff and these parameters, which may be given as text."""
        values = {name: self._read(name, value) for name, value in parameters.items()}
        changed = sorted((n, v) for n, v in values.items() if v != self.defaults[n])
        measure = Measure(self, self._read_cutoff(k), tuple(changed))
        if problem := self.check(**measure.arguments()):
            raise InputError(f"{measure}: {problem}.")
        return measure

    def _read(self, name: str, value: Any) -> Parameter:
        if name not in self.defaults:
            raise InputError(
                f"{self.name} has no parameter {quote(name)}; it takes {', '.join(self.defaults)}."
                + suggestion(name, self.defaults)
            )
        if (annotated := self._hint(name, Annotated)) and callable(annotated[-1]):
            return annotated[-1](f"{name} of {self.name}", value)
        word = str(value).lower()
        if isinstance(self.defaults[name], bool):
            check_choice(f"{name} of {self.name}", word, ["true", "false"])
            return word == "true"
        if choices := self.choices(name):
            check_choice(f"{name} of {self.name}", word, choices)
            return word
        if isinstance(self.defaults[name], str) or value is self.defaults[name] is None:
            return value
        return at_least_zero(f"{name} of {self.name}", value)

    def _read_cutoff(self, k: Any) -> float | None:
        cutoff = self.signature.get("k")
        if k is None:
            if cutoff and cutoff.default is cutoff.empty and cutoff.annotation is float:
                raise InputError(f"{self.name} needs a level, as in {self.name}@0.5.")
            return None
        if cutoff is None:
            raise InputError(f"{self.name} takes no cutoff. Leave out @{k}.")
        number = at_least_zero(f"The cutoff of {self.name}", k)
        if cutoff.annotation is not float and not (isinstance(number, int) and number >= 1):
            raise InputError(f"The cutoff of {self.name} is {k}. Give a whole number, 1 or more.")
        return number


def any_number(what: str, value: Any, *, signed: bool = True) -> float:
    """A number that a user gave, as an int if it is whole."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not -MAX_CUTOFF * signed <= number <= MAX_CUTOFF:
        raise InputError(f"{what} is {quote(value)}. Give a number{', 0 or more' * (not signed)}.")
    return int(number) if number.is_integer() else number


def at_least_zero(what: str, value: Any) -> float:
    """As `any_number`, but not below 0."""
    return any_number(what, value, signed=False)


Signed = Annotated[float, any_number]


@dataclass(frozen=True, repr=False)
class Measure:
    """One measure. Its name is its identity: parameters at their default are left out of it."""

    definition: Definition
    k: float | None
    parameters: tuple[tuple[str, Parameter], ...]

    def _spelt(self, family: str) -> str:
        inside = ",".join(f"{name}={value}" for name, value in self.parameters)
        return family + f"({inside})" * bool(inside) + f"@{self.k}" * (self.k is not None)

    def __str__(self) -> str:
        return self._spelt(self.definition.name)

    __repr__ = __str__

    @property
    def label(self) -> str:
        """What its mean is called: MAP for AP."""
        return self._spelt(self.definition.label or self.definition.name)

    def changed(self, **changes: Any) -> "Measure":
        """The same family with another cutoff `k` or other parameters."""
        return self.definition(**{"k": self.k, **dict(self.parameters), **changes})

    def arguments(self, rel: float | None = None) -> dict[str, Any]:
        """What the function is called with, when the evaluation as a whole has the level `rel`."""
        arguments = self.definition.defaults | dict(self.parameters)
        del arguments["judged_only"]
        if arguments.get("rel", 0) is None and not self.definition.graded:
            arguments["rel"] = rel
        return arguments | ({"k": self.k} if "k" in self.definition.signature else {})

    def supports(self, treatment: str) -> bool:
        """Whether it has a tie RANGE, an EXPECTED value, or takes a tie as one THRESHOLD."""
        ties = self.definition.ties
        return treatment in (ties(**self.arguments()) if callable(ties) else ties)

    def __call__(self, hits: Hits, rel: float | None = None) -> np.ndarray:
        """Its value for each query."""
        if ("judged_only", True) in self.parameters:
            hits = hits.judged_only()
        values = np.asarray(self.definition.function(hits, **self.arguments(rel)), np.float64)
        if values.shape != (hits.n_queries,):
            raise InputError(
                f"The measure {self} gave values of shape {values.shape} for {hits.n_queries} "
                "queries. Return one value per query, as hits.sum(...) does."
            )
        return values
