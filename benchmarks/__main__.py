"""Time meanap beside its rivals, and print ratios and peak memory as Markdown."""

import argparse
from importlib import import_module

from benchmarks.harness import HERE

COLUMNS = ["Work", "meanap", "Fastest rival", "Ratio", "Must", "Goal", "Other rivals"]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


HEADER = [line(COLUMNS), line(["---"] * len(COLUMNS))]


def save(suite: str, titles: list[str], measured: list[str]) -> None:
    """Replace one row of the suite's saved table."""
    path = HERE / "results" / f"{suite}.md"
    saved = path.read_text().splitlines() if path.exists() else []
    rows = {row[2:].split(" | ")[0]: row for row in [*saved, line(measured)]}
    path.write_text("\n".join([*HEADER, *(rows[t] for t in titles if t in rows), ""]))


def main() -> None:
    suites = sorted(path.stem for path in (HERE / "suites").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; by default all")
    parser.add_argument("--only", default="", help="rows whose title holds this text")
    parser.add_argument("--skip", action="append", default=[], help="a rival to leave out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--save", action="store_true", help="update benchmarks/results/")
    options = parser.parse_args()
    for suite in options.suites or suites:
        rows = import_module(f"benchmarks.suites.{suite}").ROWS
        print(f"\n## {suite}\n", *HEADER, sep="\n")
        for row in rows:
            if options.only in row.title:
                measured = row.measure(options.seed, options.skip)
                print(line(measured), flush=True)
                if options.save:
                    save(suite, [each.title for each in rows], measured)


if __name__ == "__main__":
    main()
