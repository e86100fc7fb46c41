"""Compiles the kernels: every module under src/ whose name starts with one underscore."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Last bits decide ties and matches, so the compiler may not fuse a multiply with an add.
FLAGS = ["/O2", "/fp:precise"] if os.name == "nt" else ["-O3", "-g0", "-ffp-contract=off"]
CHECKED = bool(os.environ.get("MEANAP_BOUNDS_CHECKS"))
if CHECKED:
    FLAGS += ["-O1", "-g1"]

kernels = [
    Extension(".".join(path.with_suffix("").parts[1:]), [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(Path("src").rglob("_[a-z]*.py"))
]

setup(
    ext_modules=cythonize(
        kernels,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
