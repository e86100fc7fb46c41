"""Finds the command, runs it, and turns failures into short messages and exit statuses."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

import meanap
from meanap.core.errors import InputError, quote, suggestion
from meanap.core.table import printable

# Each is a module of `meanap.cli` with a Click `command`, or a package with `COMMANDS` of its own.
COMMANDS = [
    "eval", "explain", "diagnose", "reconcile", "compare", "report", "ab", "track", "gate",
    "history", "train", "rank", "fuse", "detection", "measures", "trec_eval",
]  # fmt: skip

HELP = """Measure, explain, compare and improve Mean Average Precision.

\b
Examples:
  meanap eval qrels.txt run.txt
  meanap eval qrels.txt bm25.txt dense.txt -m MAP@10 -m nDCG@10
  meanap compare qrels.txt bm25.txt dense.txt
  meanap detection eval truth.json detections.json
"""

BAD_INPUT = 2
INTERRUPTED = 130


class _Group(click.Group):
    """Imports only the command that is asked for."""

    def __init__(self, package: str, names: list[str], **settings: Any) -> None:
        super().__init__(package.rpartition(".")[2], **settings)
        self.package, self.names = package, names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self.names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.names:
            ctx.fail(f"There is no command {quote(cmd_name)}.{suggestion(cmd_name, self.names)}")
        module = import_module(f"{self.package}.{cmd_name}")
        if hasattr(module, "COMMANDS"):
            return _Group(module.__name__, module.COMMANDS, help=module.__doc__)
        return module.command


def _fail(message: str) -> int:
    print("meanap:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return BAD_INPUT


def run(arguments: list[str]) -> int:
    """Run one command line and give its exit status."""
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    app = _Group("meanap.cli", COMMANDS, help=HELP, context_settings=settings)
    click.version_option(meanap.__version__, message="meanap %(version)s")(app)
    try:
        return app.main(arguments, prog_name="meanap", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except InputError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Score fewer queries or images at a time.")
    except OSError as error:
        return _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED


def main() -> None:
    """The `meanap` command."""
    # Start-up and exit are most of a small job: spare them BLAS's threads and the collector.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
