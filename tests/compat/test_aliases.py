import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import meanap


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("client", ["beir", "ir_measures", "torchmetrics"])
def test_real_clients_get_the_same_numbers(client):
    if not find_spec(client):
        pytest.skip(f"{client} is not installed")
    script = Path(__file__).with_name("clients.py")
    theirs, ours = (json.loads(python(script, client, *extra)) for extra in ([], ["install"]))
    assert ours["used"] == f"meanap.compat.{theirs['used']}"
    assert theirs["values"] and ours["values"].keys() == theirs["values"].keys()
    for key, value in theirs["values"].items():
        np.testing.assert_allclose(ours["values"][key], value, rtol=0, atol=1e-12, err_msg=key)


def test_only_what_is_asked_for_is_replaced():
    code = """
import sys, meanap.compat.pytrec_eval, meanap.compat.pycocotools.cocoeval
print(sorted({"pytrec_eval", "pycocotools"} & sys.modules.keys()))
meanap.compat.install("pycocotools")
import pytrec_eval, pycocotools.mask
from pycocotools import coco
from pycocotools.cocoeval import COCOeval
print(pytrec_eval.__name__, pycocotools.mask.__name__, coco.__name__, COCOeval.__module__)
"""
    ours = [f"meanap.compat.pycocotools.{name}" for name in ("mask", "coco", "cocoeval")]
    assert python("-c", code).split() == ["[]", "pytrec_eval", *ours]


def test_an_unknown_package_is_refused():
    with pytest.raises(meanap.InputError, match="pytrec_eval, pycocotools"):
        meanap.compat.install("ranx")
