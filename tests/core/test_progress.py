import sys

import pytest

from meanap.core import progress


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_on_a_terminal_only(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.track("Reading [bold]", 10) as report:
        report(5)
    printed = capsys.readouterr()
    assert (printed.out, "Reading [bold]" in printed.err) == ("", terminal)
