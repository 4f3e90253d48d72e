"""Whether `explain` names a planted cause first, and how its parts compare with the difference. Needs PyTorch.

    python -m tests.perf.explain [eager] [cudnn] [graph] [--keep FOLDER] [--stack STACK]

`eager` switches TF32 off and delays the host, `cudnn` switches cuDNN off, and `graph` is `eager` in a CUDA graph.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from tests.perf.verdicts import WORKLOADS, Bench

# Large enough for the GPU to bound a step, or the host would hide what TF32 saves.
LARGE = ["--set", "batch_size=256", "--set", "num_nodes=1024"]
PLANTED = {
    "no-tf32": ({"NVIDIA_TF32_OVERRIDE": 0}, "TF32"),
    "delay": ({"DELAY_MS": 5}, "more time outside PyTorch's operators"),
    "no-cudnn": ({"NO_CUDNN": 1}, "The LSTM no longer runs on"),
}
PARTS = {
    "eager": (["no-tf32", "delay"], LARGE),
    "cudnn": (["no-cudnn"], []),
    "graph": (["no-tf32", "delay"], [*LARGE, "--set", "variant=tuned"]),
}
CORES = 8  # a comparison starts more processes on more cores, and these differences are plain with few


def delta(row):
    return row["candidate_ms"] - row["baseline_ms"]


def measure(bench, part, base):
    planted, options = PARTS[part]
    for name in planted:
        (bench.folder / f"{name}.yaml").write_text(f"extends: {base}\nenv: {json.dumps(PLANTED[name][0])}\n")
    stacks = [f"--stack={each}" for each in (base, *(bench.folder / f"{name}.yaml" for name in planted))]
    run, measuring = bench.cudabench("run", WORKLOADS / "causes.yaml", *stacks, *options, "--budget", "12s")
    explained, explaining = bench.cudabench("explain", run["run"])
    print(f"{part}: measured in {measuring:.0f} s, explained in {explaining:.0f} s, {run['run']}")
    step_ms = {row["stack"]: row["step_ms"] for row in run["rows"]}
    for found in explained["explanations"]:
        report(bench, found, step_ms[found["candidate"]] - step_ms[found["baseline"]])


def report(bench, found, measured):
    name, retimed = found["candidate"], found["retimed"]
    print(f"  {name}: {found['sentence']}")
    for part in found["parts"]:
        print(f"    {part['name']:26} {part['baseline_ms']:8.3f} {delta(part):+9.3f} ms, {part['source']}")
    for row in [*found["kernels"][:4], *found["operators"][:2]]:
        print(f"      {row['change']:6} {delta(row):+9.3f} ms {row['group']}: {row['name']}")
    for note in found["notes"]:
        print(f"    {note}")
    bench.target(f"{name} is named first", PLANTED[name][1] in found["sentence"])
    # On a GPU the host's part is a remainder. Timed anew, and apart from the run, it makes a sum that can miss.
    total = sum(map(delta, found["parts"]))
    built_in = " (by construction)" * found["on_gpu"]
    bench.target(f"parts {total:+.3f} ms, measured {measured:+.3f} ms{built_in}", abs(total / measured - 1) <= 0.1)
    ratio = found["candidate_ms"] / found["baseline_ms"]
    print(
        f"        not by construction: profiled parts are {found['profiled_share'] or 0:.0%} of the difference;"
        f" with host time from explain's own processes the sum is {delta(retimed) / measured:.0%},"
        f" or {(retimed['ratio'] - 1) / (ratio - 1):.0%} as a share of the baseline's step",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["eager", "cudnn"], help=", ".join(PARTS))
    parser.add_argument("--keep", type=Path, help="a new folder for the runs and traces")
    parser.add_argument("--stack", default="host", help="the baseline")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench((options.keep or Path(temporary)).absolute())
        for part in options.parts:
            try:
                measure(bench, part, options.stack)
            except AssertionError as error:
                bench.target(f"{part} ran: {str(error)[-2000:]}", False)
        print(f"{sum(file.stat().st_size for file in bench.folder.rglob('*')) / 1e6:.1f} MB of runs and traces")
    sys.exit(1 if bench.missed else 0)
