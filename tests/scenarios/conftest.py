import importlib
import json
import os
import subprocess
import sys
from functools import cache
from textwrap import dedent

import numpy as np
import pytest

from harness.spec.scenario import built_ins
from harness.stacks.prepare import prepare
from harness.stacks.resolve import resolve_stack

PRELUDE = """
import json, os, sys
from itertools import islice
import numpy as np

def answer(value):
    with open(f"{__file__}.{os.environ.get('RANK', 0)}", "a") as file:  # in one pipe, ranks' long lines would mix
        print(json.dumps(value, default=lambda array: np.asarray(array).tolist()), file=file)
"""


def folder(scenario):
    return built_ins()[scenario].parent


@cache
def interpreter(stack):
    return str(prepare(resolve_stack(stack), None, print).python)


@pytest.fixture(scope="session")
def inside(tmp_path_factory):
    """Runs code in a stack, with a scenario's folder importable, and returns what it gave to answer()."""

    def run(stack, scenario, code, ranks=1):
        script = tmp_path_factory.mktemp("probe") / "probe.py"
        script.write_text(PRELUDE + dedent(code))
        launcher = [
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={ranks}",
        ]
        settings = {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [interpreter(stack), *(launcher if ranks > 1 else []), script],
            env=os.environ | settings | {"PYTHONPATH": str(folder(scenario))},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        files = sorted(script.parent.glob("probe.py.*"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    return run


@pytest.fixture
def module(monkeypatch):
    """Imports a scenario's framework-free module. Scenarios use the same names, so they are forgotten afterwards."""
    files = []

    def load(scenario, name):
        monkeypatch.syspath_prepend(folder(scenario))
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        files.extend(folder(scenario).glob("*.py"))
        return importlib.import_module(name)

    yield load
    for file in files:
        sys.modules.pop(file.stem, None)


@pytest.fixture(scope="session")
def assert_agree():
    def compare(found, expected):
        assert found.keys() == expected.keys()
        for name, value in expected.items():
            assert np.shape(found[name]) == np.shape(value), name
            assert np.linalg.norm(np.subtract(found[name], value)) < 1e-4 * np.linalg.norm(value), name

    return compare
