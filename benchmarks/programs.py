"""Rivals that are programs rather than Python packages."""

import shutil
import subprocess

from benchmarks.harness import CACHE, Unavailable


def trec_eval() -> str:
    """The trec_eval on the path, or else conda-forge's, installed on first use."""
    home = CACHE / "trec_eval"
    found = shutil.which("trec_eval") or shutil.which("trec_eval", path=home / "bin")
    if found:
        return found
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not installer:
        raise Unavailable("put trec_eval, micromamba or conda on the path")
    command = [installer, "create", "-q", "-y", "-p", home, "-c", "conda-forge", "trec_eval"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return str(home / "bin" / "trec_eval")
