"""Runs the scoring code of tools that are too heavy to install with their dependencies.

`.ci/setup/explain.sh` unpacks them into the folder `tools` of the virtual environment.
"""

import ast
import sys
from pathlib import Path

import pytest

FOLDER = Path(sys.prefix) / "tools"


def definitions(pattern, *names, **globals):
    """The named functions and constants of a tool's file, with `globals` as its imports."""
    paths = sorted(FOLDER.glob(pattern))
    if not paths:
        pytest.skip(f"{pattern} is not installed")
    found = {}
    for node in ast.walk(ast.parse(paths[0].read_text(encoding="utf-8"))):
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = []
            found.setdefault(node.name, node)
        elif isinstance(node, ast.Assign):
            found.setdefault(getattr(node.targets[0], "id", None), node)
    source = "\n".join(ast.unparse(found[name]) for name in names if name in found)
    exec(f"from __future__ import annotations\n{source}", globals)
    return globals
