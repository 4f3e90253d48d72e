"""How soon and how rightly comparisons end, beside pyperf and torch.utils.benchmark.

    python -m tests.perf.verdicts [speed] [identical] [planted] [real] [--keep FOLDER]
    python -m tests.perf.verdicts releases [--base IMAGE]

This interpreter needs PyTorch. The targets are for a GPU; without one, what needs it is left out. `releases` compares
two CPU releases of TensorFlow in containers. Times run from the command to its verdict. Every tool gets the same warm
bytecode cache.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import paths
from harness.host.gpus import inventory
from tests.gpu.stacks import system_cudnn

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PLANTED = WORKLOADS / "planted.yaml"
TUNED = ["--set", "variant=tuned", "--precision", "0.5%"]
RELEASES = ("2.21.0", "2.22.1")
EAGER = ["--precision", "1.5%", "--budget", "41s"]  # starting the command and the closing checks take the rest of 45 s
ENV = os.environ | {"PYTHONPYCACHEPREFIX": str(paths.cache("bytecode", "native")), "PYTHONDONTWRITEBYTECODE": ""}


def python(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, time.perf_counter() - start


class Bench:
    def __init__(self, folder, baseline="host"):
        self.folder, self.baseline, self.missed = folder, baseline, []
        self.gpu = bool(inventory().gpus)
        folder.mkdir(parents=True, exist_ok=True)

    def cudabench(self, *arguments):
        out, seconds = python("-m", "harness", *arguments, "--results", self.folder, "--format", "json")
        return json.loads(out), seconds

    def compare(self, name, scenario, *options, **env):
        stack = self.folder / f"{name}.yaml"
        stack.write_text(f"extends: {self.baseline}\nenv: {json.dumps(env)}\n")
        return self.against(self.baseline, stack, scenario, "--label", name, *options)

    def against(self, baseline, candidate, *arguments):
        run, seconds = self.cudabench("run", "--stack", baseline, "--stack", candidate, *arguments)
        (found,) = run["comparisons"]
        found |= {"step_ms": run["rows"][0]["step_ms"]}
        found |= {"wall": seconds, "half": (found["high"] - found["low"]) / 2}
        print(f"{seconds:5.1f} s ±{found['half']:.2%} {found['sentence']} [{found['numerics_detail']}]", flush=True)
        return found

    def target(self, text, met):
        print(f"        {'met' if met else 'MISSED'}: {text}", flush=True)
        self.missed += [] if met else [text]

    def speed(self):
        self.cudabench("run", "quickdraw", "--stack", "host", "--budget", "15s", "--label", "earlier")
        ours = self.compare("eager", "quickdraw", *EAGER)
        self.target("±1.5% within 45 s", ours["half"] <= 0.01501 and ours["wall"] <= 45)
        found = self.compare("eager-precise", "quickdraw", "--budget", "86s")
        self.target("±1% within 90 s", found["half"] <= 0.01001 and found["wall"] <= 90)
        if self.gpu:
            found = self.compare("gpu-bound", "quickdraw", *TUNED)
            self.target("GPU-bound, ±0.5% within 25 s", found["half"] <= 0.00501 and found["wall"] <= 25)

        files = [self.folder / f"pyperf-{side}.json" for side in "ab"]
        seconds = sum(python(WORKLOADS / "peers.py", "--copy-env", "--quiet", "-o", file)[1] for file in files)
        print(f"{seconds:5.1f} s pyperf:", *python("-m", "pyperf", "compare_to", "-v", *files)[0].split(), flush=True)
        self.target(f"5x sooner than pyperf: {seconds / ours['wall']:.1f}x", seconds >= 5 * ours["wall"])
        outs, times = zip(*(python(WORKLOADS / "peers.py", "torch") for _ in "ab"), strict=True)
        before, after = (float(out.split()[0]) for out in outs)
        print(f"{sum(times):5.1f} s torch.utils.benchmark: {after / before - 1:+.1%}, no interval or verdict")

        self.cudabench("run", "quickdraw", "--stack", "host", "--budget", "15s", "--label", "later")
        (found,) = self.cudabench("compare", "earlier", "later")[0]["comparisons"]
        self.target(f"minutes apart: {found['sentence']}", found["verdict"] not in ("slower", "faster"))

    def identical(self, count):
        found = [self.compare("identical", "quickdraw", *EAGER)["verdict"] for _ in range(count)]
        self.target(f"none of {count} called slower or faster", not {"slower", "faster"} & set(found))

    def planted(self, count):
        found = [self.compare("host-4", PLANTED, *EAGER, HOST_DELAY=0.04)["verdict"] for _ in range(count)]
        self.target(f"4% found {found.count('slower')} times of {count}", set(found) == {"slower"})
        found = self.compare("host-12", PLANTED, HOST_DELAY=0.12, GRADIENT_ERROR=0.01)
        self.target("12% on the host, within a point", abs(found["ratio"] - 1.12) <= 0.01)
        self.target("a 1% gradient error differs", found["numerics"] == "differ")
        if self.gpu:
            cycles, cost = python(WORKLOADS / "planted.py")[0].split()
            found = self.compare("gpu-12", PLANTED, *TUNED, GPU_DELAY_CYCLES=cycles)
            self.target(f"{float(cost) - 1:.2%} on the GPU, within a point", abs(found["ratio"] - float(cost)) <= 0.01)

    def real(self):
        self.compare("no-tf32", "quickdraw", *TUNED, NVIDIA_TF32_OVERRIDE=0)
        if system_cudnn():
            found = self.compare("system-cudnn", "quickdraw", *TUNED, **system_cudnn())
            other = any(each["name"] == "cuDNN" for each in found["differences"])
            self.target("two cuDNN versions agree", other and found["numerics"] == "agree")

    def releases(self, base):
        files = [self.folder / f"tensorflow-{version}.yaml" for version in RELEASES]
        for file, version in zip(files, RELEASES, strict=True):
            changes = {"packages": [f"tensorflow-cpu=={version}"]} | ({"base": base} if base else {})
            file.write_text(json.dumps({"extends": "tensorflow-cpu"} | changes))
            python("-m", "harness", "stacks", "lock", file)
            python("-m", "harness", "stacks", "build", file, "--runtime", "docker")
        found = self.against(*files, "quickdraw", "--runtime", "docker", "--budget", "3m")
        changed = {each["kind"] for each in found["differences"]}
        self.target("two releases in containers", "framework" in changed and found["numerics"] == "agree")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "identical", "planted", "real"])
    parser.add_argument("--identical", type=int, default=10, help="how many such comparisons")
    parser.add_argument("--planted", type=int, default=3, help="how many 4%% slowdowns")
    parser.add_argument("--base", dest="releases", help="an image by digest, in place of the shipped base")
    parser.add_argument("--keep", type=Path, help="a new folder for the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(options.keep or Path(temporary))
        for part in options.parts:
            getattr(bench, part)(*([getattr(options, part)] if hasattr(options, part) else []))
    sys.exit(1 if bench.missed else 0)
