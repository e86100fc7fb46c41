"""A progress bar on standard error, for work that turns out to be long, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from meanap.core.table import printable

QUIET_SECONDS = 0.5


@contextmanager
def track(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the amount done so far."""
    start = time.monotonic()
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    draw: Callable[..., None] | None = None

    with ExitStack() as stack:

        def report(done: float) -> None:
            nonlocal draw
            if draw is None and on_terminal and time.monotonic() - start > QUIET_SECONDS:
                draw = _open_bar(stack, description, total)
            if draw is not None:
                draw(completed=done)

        yield report


def _open_bar(stack: ExitStack, description: str, total: float | None) -> Callable[..., None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    stack.enter_context(bar)
    return partial(bar.update, bar.add_task(escape(printable(description)), total=total))
