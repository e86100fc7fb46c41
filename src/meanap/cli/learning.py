"""The flags and checks that `train`, `rank` and `fuse` share."""

import os
from collections.abc import Iterable
from pathlib import Path

import click
from click import Option

from meanap.cli.flags import columns_option, shared_flags
from meanap.core.errors import InputError

qrels_out_flag = click.option(
    "--qrels-out", metavar="FILE", help="Save the run's grades as qrels, for meanap eval."
)
feature_flags = shared_flags(
    Option(["--groups"], metavar="FILE", help="Rows of each query. [default: DATA.query]"),
    columns_option("A table's query, doc and relevance."),
    Option(["--ignore"], multiple=True, metavar="NAME", help="Not a feature; repeat for more."),
)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Before any work, refuse to write into no folder, over an input, or twice to one file."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        target = Path(os.path.realpath(path))
        if target.is_dir() or (not Path(path).exists() and not target.parent.is_dir()):
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        if str(target) in taken and not target.is_char_device():
            raise InputError(f"{path} is already one of this command's files. Choose another name.")
        taken.add(str(target))
