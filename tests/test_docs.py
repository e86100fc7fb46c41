"""Runs every example in the docs, page by page, beside a copy of the examples folder.

A `text` block straight after an example is its output, and each line of it must appear.
"""

import re
import shlex
import shutil
from glob import glob
from pathlib import Path

import pytest

from meanap.core.errors import MissingExtraError

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(
    r"^(?P<skip><!-- not run -->\n)?```(?P<language>\w*)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.M | re.S,
)
OPTIONAL = {"torch", "pyspark", "xgboost"}


def run_commands(code, cli):
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("meanap "):
            words = [name for word in shlex.split(line, True)[1:] for name in expanded(word)]
            words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
            outcome = cli(*words)
            assert outcome.status in ((0, 1) if "gate" in words else (0,)), (line, outcome.err)
            printed += outcome.out + outcome.err
            if target:
                Path(target).write_text(outcome.out)
    return printed


def expanded(word):
    return sorted(glob(word)) if "*" in word else [word]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, cli, capsys, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(page.read_text("utf-8")):
        if block["skip"] or block["language"] not in ("python", "sh"):
            continue
        if block["language"] == "sh":
            printed = run_commands(block["code"], cli)
        else:
            try:
                exec(compile(block["code"], str(page), "exec"), names)
            except (ModuleNotFoundError, MissingExtraError) as error:
                if (error.__cause__ or error).name not in OPTIONAL:
                    raise
                pytest.skip(str(error))
            printed = capsys.readouterr().out
        for line in (block["output"] or "").splitlines() if printed else []:
            for part in line.split("..."):
                assert " ".join(part.split()) in " ".join(printed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_measure_reference_is_current(cli):
    assert cli("measures", "--format", "markdown").out in (ROOT / "docs/measures.md").read_text()
