"""Results go to standard output, notes to standard error."""

import os
import sys

import click

from meanap.cli.flags import one_of
from meanap.core.errors import InputError
from meanap.core.table import Tabular, printable

PIPE_CLOSED = 141

format_flag = click.option(
    "--format",
    "-f",
    type=one_of("table", "json", "csv", "markdown", "latex"),
    default="table",
    help="How to print the results.",
)


def write(text: str) -> None:
    """Put text on standard output as UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # What is left in the buffer would fail again, and noisily, at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(PIPE_CLOSED) from None
        raise InputError(f"Cannot write the results: {error.strerror}.") from None


def note(text: str) -> None:
    """Put a sentence on standard error."""
    print(printable(text), file=sys.stderr)


def emit(result: Tabular, format: str) -> None:
    """Print a result in the chosen format, and its notes below."""
    from meanap.report.formats import render

    write(render(result, format) + "\n")
    for sentence in result.notes:
        note(sentence)
