"""Rebuilds edited kernels before any test imports them."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent


def is_stale(kernel):
    built = kernel.with_suffix(sysconfig.get_config_var("EXT_SUFFIX"))
    return not built.exists() or built.stat().st_mtime < int(kernel.stat().st_mtime)


def pytest_configure(config):
    if any(map(is_stale, (ROOT / "src").rglob("_[a-z]*.py"))):
        build = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
        subprocess.run(build, cwd=ROOT, check=True)
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "src"), str(ROOT)])
