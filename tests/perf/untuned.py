"""Verdicts on models that the harness was not tuned for, each against a stack that is exactly 10% slower.

    python -m tests.perf.untuned [MODEL...] [--stack STACK] [--keep FOLDER]

The stack needs PyTorch. A GPU is used if there is one.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.perf.verdicts import WORKLOADS, Bench

MODELS = ["convnet", "transformer", "tiny", "slow", "full"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--stack", default="host")
    parser.add_argument("--keep", type=Path, help="a new folder for the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(options.keep or Path(temporary), options.stack)
        for model in options.models:
            found = bench.compare(model, WORKLOADS / "untuned.yaml", "--set", f"model={model}", HOST_DELAY=0.1)
            text = f"{model}, {found['step_ms']:.3g} ms a step, {found['processes']} processes, {found['basis']} turns"
            bench.target(text, found["verdict"] == "slower" and found["low"] <= 1.1 <= found["high"])
    sys.exit(1 if bench.missed else 0)
