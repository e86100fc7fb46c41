"""Times one call of a suite, in the workload's folder: call.py MODULE FUNCTION."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Timing, best_of


def main() -> None:
    call = getattr(import_module(sys.argv[1]), sys.argv[2])(Path.cwd())

    def attempt() -> Timing:
        start = time.perf_counter()
        value = call()
        return Timing(time.perf_counter() - start, 0, None if value is None else float(value))

    best = best_of(attempt)
    print("\n" + json.dumps([best.seconds, best.value]))


if __name__ == "__main__":
    main()
