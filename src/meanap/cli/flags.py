"""Lets many commands share one set of flags."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]
rel_option = click.Option(
    ["--rel"], type=float, metavar="GRADE", help="Lowest relevant grade. [default: above 0]"
)


def one_of(*choices: str) -> click.Choice:
    """The type of a flag that takes one of these words, in any letter case."""
    return click.Choice(choices, case_sensitive=False)


def shared_flags(*flags: click.Option) -> Callable[[Command], Command]:
    """A decorator that adds flags to a command that ends in `**options`. Put it next to the `def`.

    The command receives those that the user set, so that the library's defaults are the only ones.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def flagged(**given: Any) -> None:
            source = click.get_current_context().get_parameter_source
            default = click.core.ParameterSource.DEFAULT
            unset = {flag.name for flag in flags if source(flag.name or "") is default}
            command(**{name: value for name, value in given.items() if name not in unset})

        flagged.__dict__["__click_params__"] = [
            *getattr(command, "__click_params__", []),
            *reversed(flags),
        ]
        return flagged

    return decorate


def columns_option(help: str) -> click.Option:
    """`--columns`, which may be repeated."""
    return click.Option(
        ["--columns"],
        multiple=True,
        callback=lambda _context, _flag, given: ",".join(given),
        metavar="ROLE=NAME,...",
        help=help,
    )
