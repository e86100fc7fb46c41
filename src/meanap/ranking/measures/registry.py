"""The list of measures, and the way to add one."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.core.table import Table, Tabular
from meanap.ranking.measures import counts, experimental, graded, incomplete, precision
from meanap.ranking.measures.definition import RANGE, Definition

F = TypeVar("F", bound=Callable[..., np.ndarray])

BUILT_IN = [
    definition
    for module in (precision, graded, incomplete, counts, experimental)
    for definition in module.DEFINITIONS
]
DEFAULT = ("AP", "RR", "nDCG@10", "P@10", "R@100")

_added: dict[str, Definition] = {}


def plain(name: str) -> str:
    """A name without what spellings differ in: letter case, hyphens and underscores."""
    return name.lower().replace("_", "").replace("-", "")


_built_in = {plain(definition.name): definition for definition in BUILT_IN}


def built_in(name: str) -> Definition:
    """The built-in family of this name."""
    return _built_in[plain(name)]


def definitions() -> dict[str, Definition]:
    """Every measure family by its plain name, those that users added last."""
    return _built_in | _added


def define(function: Callable[..., np.ndarray], name: str | None, monotone: bool) -> Definition:
    """The definition of a user's function."""
    name = name or getattr(function, "__name__", "")
    if not name.isidentifier() or plain(name) in _built_in:
        raise InputError(
            f"A new measure cannot be called {quote(name)}. Give it a name of letters, digits "
            "and underscores that no built-in measure has."
        )
    return Definition(name, function, [RANGE] * monotone, share=False)


def register_measure(function: F, *, name: str | None = None, monotone: bool = False) -> F:
    """Make a function of the hits a measure that can be named, with a cutoff and parameters.

    The function gets `meanap.Hits` for many queries and returns one value per query. It may take
    a cutoff `k`, and parameters with defaults. Say `monotone=True` if moving a higher grade up
    never lowers it, and it gets a tie range.

    >>> import meanap
    >>> @meanap.register_measure
    ... def RankSum(hits, k, rel=None):
    ...     top = hits.relevant(rel).top(k)
    ...     return top.sum(top.rank)
    >>> meanap.evaluate({"q": {"b", "c"}}, {"q": ["a", "b", "c"]}, ["RankSum@2"])["RankSum@2"]
    2.0
    """
    definition = define(function, name, monotone)
    _added[plain(definition.name)] = definition
    return function


class Catalogue(Tabular):
    """Measure families with their parameters and definitions."""

    def __init__(self, families: list[Definition]) -> None:
        self.entries = [_entry(definition) for definition in families]

    def tables(self) -> list[Table]:
        rows = [(e["usage"], " ".join(e["parameters"]), e["definition"]) for e in self.entries]
        return [Table(["measure", "parameters", "definition"], rows)]

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, "measures": self.entries}

    def __str__(self) -> str:
        from textwrap import fill

        return "\n\n".join(
            f"{usage}   {parameters}".rstrip()
            + "\n"
            + fill(str(text), 96, initial_indent="    ", subsequent_indent="    ")
            for usage, parameters, text in self.tables()[0].rows
        )


def _entry(definition: Definition) -> dict[str, Any]:
    cutoff = definition.signature.get("k")
    suffix = "" if cutoff is None else "@level" if cutoff.annotation is float else "[@k]"
    parameters = [
        f"{name}={'|'.join(definition.choices(name)) or ('N' if default is None else default)}"
        for name, default in definition.defaults.items()
        if name != "judged_only"
    ]
    return {
        "name": definition.name,
        "usage": definition.name + suffix,
        "parameters": parameters,
        "definition": " ".join((definition.function.__doc__ or "").split()),
    }
