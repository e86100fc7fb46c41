"""Finds the command, runs it, and turns failures into short messages and exit statuses."""

import gc
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Annotated

import typer

import meanap
from meanap.core.errors import InputError
from meanap.core.table import printable

# Each is a module or package of `meanap.cli`. A module has a function `command`, and may have
# `SETTINGS` for Typer; a package is a group, whose own `COMMANDS` names its modules.
COMMANDS = [
    "eval", "explain", "diagnose", "reconcile", "compare", "report", "ab", "track", "gate",
    "history", "train", "rank", "fuse", "detection", "measures", "trec_eval",
]  # fmt: skip

HELP = """Measure, explain, compare and improve Mean Average Precision.

\b
Examples:
  meanap eval qrels.txt run.txt
  meanap eval qrels.txt bm25.txt dense.txt -m MAP@10 -m nDCG@10
"""

BAD_INPUT = 2
INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        print(f"meanap {meanap.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _group(package: str, names: list[str], arguments: list[str], help: str | None) -> typer.Typer:
    """A group with only the command that was asked for, or with all of them when none was."""
    group = typer.Typer(
        help=help,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in arguments[:1] if arguments and arguments[0] in names else names:
        if not find_spec(f"{package}.{name}"):
            continue
        module: ModuleType = import_module(f"{package}.{name}")
        if hasattr(module, "COMMANDS"):
            inner = _group(module.__name__, module.COMMANDS, arguments[1:], module.__doc__)
            group.add_typer(inner, name=name)
        else:
            group.command(name, **getattr(module, "SETTINGS", {}))(module.command)
    return group


def _fail(message: str) -> int:
    print("meanap:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return BAD_INPUT


def run(arguments: list[str]) -> int:
    """Run one command line and give its exit status."""
    app = _group("meanap.cli", COMMANDS, arguments, HELP)
    app.callback()(_root)
    try:
        typer.main.get_command(app).main(arguments, prog_name="meanap")
    except SystemExit as stop:
        return int(stop.code or 0)
    except InputError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Score fewer queries or images at a time.")
    except OSError as error:
        return _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def main() -> None:
    """The `meanap` command."""
    # Start-up and exit are most of a small job: spare them BLAS's threads and the collector.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
