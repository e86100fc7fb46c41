"""Makes the import statements of other people's code find the stand-ins."""

import sys
from importlib import import_module

from meanap.core.errors import check_choice

MODULES = {
    "pytrec_eval": [""],
    "pycocotools": ["", ".coco", ".cocoeval", ".mask"],
}


def install(*names: str) -> None:
    """From now on `import pytrec_eval` and `import pycocotools` give meanap's, in this process.

    Name one of the two to leave the other alone. Call it before importing the framework: code
    that has already imported an original keeps it.
    """
    for name in names:
        check_choice("The package to stand in for", name, MODULES)
    for name in names or MODULES:
        for part in MODULES[name]:
            sys.modules[name + part] = import_module(f"meanap.compat.{name}{part}")
