"""Ids are text: `7`, `7.0` and `"7"` are one id, and `"007"` is another."""

from collections.abc import Iterable
from numbers import Real
from typing import Any
from unicodedata import normalize

from meanap.core.errors import InputError, quote


def as_text(value: Any) -> str:
    """Any single value as the id or name that it stands for.

    >>> as_text(7.0), as_text("007"), as_text(b"a")
    ('7', '007', 'a')
    """
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    whole = isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0
    return str(int(value) if whole else value)


def as_texts(values: Iterable[Any]) -> list[str]:
    """Many values as text."""
    return [str(value) if type(value) in (int, str) else as_text(value) for value in values]


def id_text(value: Any) -> str:
    """As `as_text`, but a missing value, a flag or a collection is an error."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    if several or value is None or isinstance(value, bool) or value != value:
        raise InputError(f"{quote(value)} cannot be an id. Use text or a whole number.")
    return as_text(value)


def folded(name: str) -> str:
    """What a name has in common with its other spellings: letter case, spaces and Unicode forms.

    >>> folded(" Traffic\N{NO-BREAK SPACE}light")
    'traffic light'
    """
    return " ".join(normalize("NFKC", name).casefold().split())
