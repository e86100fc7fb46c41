"""Feed one kernel mutated inputs. `make fuzz` runs this on a build with checks and a sanitiser."""

import argparse
import os
import signal
import sys
import time
import traceback
from random import Random

from fuzz.targets import TARGETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=time.time_ns(), help="that of the first input")
    options = parser.parse_args()
    seed, accepted = options.seed, 0

    def found(*_: object) -> None:
        print(f"Found. Repeat with: {options.target} --seed {seed}", file=sys.stderr, flush=True)
        os._exit(1)

    def unraisable(report) -> None:
        """A failed bounds check in a kernel that cannot raise."""
        traceback.print_exception(report.exc_value)
        found()

    sys.unraisablehook = unraisable
    signal.signal(signal.SIGALRM, found)
    print(f"{options.target}: starting at --seed {seed}", flush=True)
    stop = time.monotonic() + options.seconds
    while time.monotonic() < stop:
        signal.alarm(30)
        try:
            accepted += TARGETS[options.target](Random(seed))
        except Exception:
            traceback.print_exc()
            found()
        seed += 1
    print(f"{options.target}: {seed - options.seed:,} inputs, {accepted:,} accepted, no find")


if __name__ == "__main__":
    main()
