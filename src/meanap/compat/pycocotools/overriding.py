"""Tells when a caller has replaced a method, so that a shortcut must not go past it."""

from typing import Any, TypeVar

T = TypeVar("T", bound=type)


def remember_methods(cls: T) -> T:
    """Note a class's methods as they are written."""
    cls._as_written = dict(vars(cls))  # type: ignore[attr-defined]
    return cls


def overrides(instance: Any, *names: str) -> bool:
    """Whether a subclass, or a patch of the class or the instance, has replaced any of these."""
    return any(
        getattr(getattr(instance, name), "__func__", None) is not instance._as_written[name]
        for name in names
    )
