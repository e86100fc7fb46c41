"""Lets many commands share one set of flags."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., None]


def with_flags(declaration: Callable[..., None]) -> Callable[[Command], Command]:
    """Add the parameters of `declaration` to a command that ends in `**options`.

    The command receives those that the user set, so that the library's defaults are the only ones.
    """
    shared = inspect.signature(declaration).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def flagged(**given: Any) -> None:
            unset = {name for name, flag in shared.items() if given[name] == flag.default}
            command(**{name: value for name, value in given.items() if name not in unset})

        own = inspect.signature(command).parameters.values()
        parameters = [p for p in own if p.kind is not p.VAR_KEYWORD] + list(shared.values())
        flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flagged.__annotations__ = {p.name: p.annotation for p in parameters}
        return flagged

    return decorate
