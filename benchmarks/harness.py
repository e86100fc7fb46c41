"""Times meanap and its rivals on one piece of work, each in a process of its own."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("MEANAP_BENCH_CACHE", HERE / ".cache"))
KEPT_OUTPUT_BYTES = 1 << 20
MAX_REPEATS = 7
SECONDS_FOR_REPEATS = 10.0


class Unavailable(Exception):
    """A rival that cannot be installed here."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    value: float | None

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def best_of(attempt: Callable[[], Timing]) -> Timing:
    """The fastest of several attempts; slow work gets fewer."""
    timings = [attempt()]
    while len(timings) < MAX_REPEATS and sum(t.seconds for t in timings) < SECONDS_FOR_REPEATS:
        timings.append(attempt())
    return min(timings, key=lambda timing: timing.seconds)


def spawn(arguments: list, folder: Path) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and the end of the output of a process run in `folder`."""
    paths = os.pathsep.join([str(HERE.parent / "src"), str(HERE.parent)])
    # An installed package has its bytecode, ours and the rivals' alike.
    env = os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(arguments, cwd=folder, stdout=out, stderr=err, env=env)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        # Memory that this process took would count as its children's too.
        out.seek(max(out.seek(0, os.SEEK_END) - KEPT_OUTPUT_BYTES, 0))
        err.seek(0)
        if child.returncode:
            raise RuntimeError(f"{arguments} failed:\n{err.read().decode()[-2000:]}")
        megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return seconds, megabytes, out.read().decode(errors="replace")


def last_number(output: str) -> float:
    return float(output.split()[-1])


@dataclass(frozen=True)
class Process:
    """A whole process, start-up included. `value` reads the headline number from its output."""

    arguments: list
    value: Callable[[str], float | None] = last_number
    warm_up: bool = False

    def time(self, folder: Path) -> Timing:
        def attempt() -> Timing:
            arguments = [a() if callable(a) else a for a in self.arguments]
            seconds, megabytes, output = spawn(arguments, folder)
            return Timing(seconds, megabytes, self.value(output))

        if self.warm_up:
            attempt()
        return best_of(attempt)


@dataclass(frozen=True)
class Call:
    """One call in a running program. `prepare(folder)` loads the inputs and returns the call.

    The call returns the headline number or None. Peak memory includes the inputs.
    """

    prepare: Callable
    python: Callable[[], str] = lambda: sys.executable

    def time(self, folder: Path) -> Timing:
        target = [self.prepare.__module__, self.prepare.__name__]
        _, megabytes, output = spawn([self.python(), "-m", "benchmarks.call", *target], folder)
        seconds, value = json.loads(output.splitlines()[-1])
        return Timing(seconds, megabytes, value)


def meanap(*arguments: str) -> list:
    return [sys.executable, "-m", "meanap", *arguments]


def peer(name: str) -> Process:
    script = [sys.executable, str(HERE / "peers.py"), name]
    return Process([*script, "."], warm_up=name == "ranx")


def first_ap(output: str) -> float:
    """The AP in the JSON that `eval` prints."""
    return json.loads(output)["results"][0]["summary"]["AP"]


def cached(name: str, seed: int, build: Callable[[Path], object]) -> Path:
    """A folder of inputs, built on first use. Build in a child process: this one stays small."""
    folder = CACHE / f"seed-{seed}" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            build(draft)
            draft.rename(folder)
    return folder


def workload(name: str, scale: float = 1) -> Callable[[int], Path]:
    """A workload of `workloads.py`, by seed."""

    def folder(seed: int) -> Path:
        def build(draft: Path) -> None:
            options = ["--seed", str(seed), "--scale", str(scale)]
            spawn([sys.executable, HERE / "workloads.py", draft, name, *options], draft)
            for path in (draft / name).iterdir():
                path.rename(draft / path.name)

        return cached(name if scale == 1 else f"{name}-x{scale}", seed, build)

    return folder


def generated(write: Callable, base: Callable[[int], Path] | None = None) -> Callable[[int], Path]:
    """Inputs that `write(folder, seed)` makes, or `write(folder, base_folder)` derives."""

    def folder(seed: int) -> Path:
        source = f"Path({str(base(seed))!r})" if base else seed
        code = f"from pathlib import Path; from {write.__module__} import {write.__name__} as f; "
        command = [sys.executable, "-c", f"{code}f(Path(), {source})"]
        return cached(write.__name__, seed, lambda draft: spawn(command, draft))

    return folder


@dataclass(frozen=True)
class Row:
    """One line of the results. The ratio is the fastest rival's time over ours."""

    title: str
    inputs: Callable[[int], Path]
    ours: Process | Call
    rivals: dict[str, Process | Call] = field(default_factory=dict)
    must: float | None = None
    goal: float | None = None
    tolerance: float | None = 1e-4

    def measure(self, seed: int, skip: list[str]) -> list[str]:
        folder = self.inputs(seed)
        ours = self.ours.time(folder)
        rivals = {}
        for name, contender in self.rivals.items():
            try:
                if name not in skip:
                    rivals[name] = contender.time(folder)
            except Unavailable as reason:
                print(f"{name} is left out: {reason}", file=sys.stderr)
        for name, rival in rivals.items():
            if None not in (self.tolerance, ours.value, rival.value) and not math.isclose(
                ours.value, rival.value, abs_tol=self.tolerance
            ):
                raise RuntimeError(f"{self.title}: {name} gives {rival.value}, we {ours.value}")
        by_speed = sorted(rivals.items(), key=lambda item: item[1].seconds)
        shown = [f"{name} {timing}" for name, timing in by_speed]
        ratios = [f"{timing.seconds / ours.seconds:.3g}x" for _, timing in by_speed]
        others = "; ".join(f"{s} ({r})" for s, r in zip(shown[1:], ratios[1:], strict=True))
        targets = [f"{target:g}x" if target else "" for target in (self.must, self.goal)]
        return [self.title, str(ours), "".join(shown[:1]), "".join(ratios[:1]), *targets, others]
