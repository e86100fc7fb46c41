"""The error that bad input raises, and the words that go into it."""

from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Input that cannot be scored. The message names the place and the remedy."""


class UnknownKeyError(InputError, KeyError):
    """A measure, query or class that a result does not hold."""

    __str__ = InputError.__str__


class MissingExtraError(InputError, ImportError):
    """A feature whose optional dependency is not installed."""


def quote(value: object, limit: int = 80) -> str:
    """A user's value, short and with control characters escaped, for use in a message."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return repr(text if len(text) <= limit else text[: limit - 3] + "...")


def sample(values: Iterable[object], limit: int = 3) -> str:
    """The first few values, quoted.

    >>> sample("abcd")
    "'a', 'b', 'c', ..."
    """
    first = [quote(value) for value in islice(values, limit + 1)]
    return ", ".join([*first[:limit], "..."] if len(first) > limit else first)


def plural(count: int, one: str, many: str = "") -> str:
    """A count with its noun.

    >>> plural(1, "query", "queries"), plural(1200, "image")
    ('1 query', '1,200 images')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known spelling, or nothing when none is near."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known}
    near = get_close_matches(typed.lower(), spellings, n=1, cutoff=0.55)
    return f" Did you mean {spellings[near[0]]}?" if near else ""


def check_choice(option: str, value: Any, choices: Iterable[Any]) -> None:
    """Refuse a value that is not one of an option's choices."""
    allowed = list(choices)
    if value not in allowed:
        listed = ", ".join(str(choice) for choice in allowed if choice is not None)
        raise InputError(f"{option} cannot be {quote(value)}. Use one of: {listed}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, which comes with the extra {extra!r}. "
            f'In the meanap folder, run: pip install ".[{extra}]"'
        ) from error
