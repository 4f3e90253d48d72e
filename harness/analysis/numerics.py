"""Whether two stacks compute the same numbers: from the scenario's check, and from what the workload yields."""

import base64
import heapq
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.analysis.estimate import Floats
from harness.analysis.record import Record
from harness.analysis.verdict import LEAST_TEAMS

BUCKETS = 256
# The relative error allowed in an array, by the coarsest arithmetic on either side.
TOLERANCE = {"float32": 1e-4, "tf32": 3e-3, "float16": 3e-2, "bfloat16": 1e-1}
UNSEEDED = 1e-3  # identical processes that differ by this much at once do not start from the same state
SPREADS = 6
NOT_RESULTS = ("samples", "replicas")


@dataclass(frozen=True)
class Numerics:
    verdict: str | None
    detail: str


def sketch(values: Floats) -> dict[str, Any]:
    """Fold an array of any size into a few numbers that keep its distance from others to within about 10%.

    Every element counts, with a fixed random sign, so a fault in a single one shows.
    """
    if len(values) > BUCKETS:
        draws = np.random.RandomState(0).randint(2 * BUCKETS, size=len(values))  # this generator never changes
        finite = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
        folded = np.bincount(draws // 2, finite * (draws % 2 * 2 - 1), BUCKETS)
    else:
        folded = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    encoded = base64.b64encode(folded.astype("<f8").tobytes()).decode()
    return {"sketch": encoded, "nan": int(np.isnan(values).sum()), "infinite": int(np.isinf(values).sum())}


def compare(baseline: tuple[Record, str], candidate: tuple[Record, str]) -> Numerics:
    """Each side is a record and one of its stacks."""
    facts = [record.stacks[name] for record, name in (baseline, candidate)]
    if facts[0].get("workload") != facts[1].get("workload") or facts[0].get("framework") != facts[1].get("framework"):
        return Numerics(None, "the stacks ran different frameworks")
    arithmetic = max((_arithmetic(*side) for side in (baseline, candidate)), key=TOLERANCE.__getitem__)
    checked = compare_arrays(facts[0].get("check") or {}, facts[1].get("check") or {}, arithmetic)
    traces = [[worker["trace"] for worker in record.workers[name]] for record, name in (baseline, candidate)]
    followed = compare_traces(traces[0], traces[1], TOLERANCE[arithmetic])
    if checked.verdict == "agree" and followed.verdict == "differ":
        cause = "from fixed weights they agree, so look to random numbers or the optimizer"
        return Numerics("differ", f"{followed.detail}; {cause}")
    return checked if checked.verdict else followed


def compare_arrays(baseline: dict[str, Any], candidate: dict[str, Any], arithmetic: str) -> Numerics:
    if not baseline or not candidate:
        return Numerics(None, "no check")
    for name in baseline | candidate:
        if name not in baseline or name not in candidate:
            return Numerics("differ", f"only one side's check returned {name}")
        for key, what in (("shape", "shape"), ("nan", "count of NaNs"), ("infinite", "count of infinities")):
            if baseline[name][key] != candidate[name][key]:
                return Numerics("differ", f"the {what} of {name} is {candidate[name][key]}, not {baseline[name][key]}")
    tolerance = TOLERANCE[arithmetic]
    errors, sizes = {}, {}
    for name in baseline:
        ours, theirs = (np.frombuffer(base64.b64decode(side[name]["sketch"]), "<f8") for side in (baseline, candidate))
        norm = float(max(np.linalg.norm(ours), np.linalg.norm(theirs)))
        errors[name] = float(np.linalg.norm(ours - theirs)) / norm if norm else 0.0
        sizes[name] = norm / math.sqrt(max(1, math.prod(baseline[name]["shape"])))
    if all(side["nan"] and side["nan"] == math.prod(side["shape"]) for side in baseline.values()):
        return Numerics(None, "the check returned only NaNs")
    # A gradient that is zero in exact arithmetic is all rounding error, and has no relative error to speak of.
    vanishing = min(1e-2 * float(np.median(list(sizes.values()))), 1e-2 * tolerance)
    counted = [name for name in errors if sizes[name] >= vanishing or errors[name] < 0.25]
    worst = max(counted, key=errors.__getitem__)
    limit = f"{tolerance:.0e} allowed for {arithmetic}"
    if errors[worst] > tolerance:
        return Numerics("differ", f"{worst} differs by {errors[worst]:.1e} ({limit})")
    return Numerics("agree", f"{len(counted)} arrays within {errors[worst]:.1e} ({limit})")


def compare_traces(
    baseline: list[list[dict[str, float]]], candidate: list[list[dict[str, float]]], tolerance: float
) -> Numerics:
    """Each side lists its processes, each process its first steps, and each step what was yielded."""
    if min(len(baseline), len(candidate)) < 2:
        return Numerics(None, "too few processes to know how much identical ones differ")
    # A few processes are traced for longer than the rest.
    steps = min(min(heapq.nlargest(LEAST_TEAMS, map(len, side))) for side in (baseline, candidate))
    baseline, candidate = ([trace for trace in side if len(trace) >= steps] for side in (baseline, candidate))
    everyone = [*baseline, *candidate]
    names = [name for name in everyone[0][0] if all(name in step for trace in everyone for step in trace[:steps])]
    names = [name for name in names if name not in NOT_RESULTS]
    compared = []
    for name in names:
        sides = [np.array([[step[name] for step in trace[:steps]] for trace in side]) for side in (baseline, candidate)]
        if not all(np.isfinite(side).all() for side in sides):
            continue
        scale = max(float(np.abs(side).mean()) for side in sides)
        spread = np.maximum(*(side.std(axis=0, ddof=1) for side in sides))
        if spread[0] > UNSEEDED * max(scale, float(np.abs(sides[0][:, 0]).mean())) or spread.max() > 0.2 * scale:
            continue
        gaps = np.abs(sides[0].mean(axis=0) - sides[1].mean(axis=0))
        # Rounding errors grow as training goes on. A count such as accuracy can jump on the smallest of them.
        growth = 1 + np.arange(steps)
        beyond = gaps > SPREADS * np.maximum.accumulate(spread) + tolerance * growth * scale
        if beyond.any() and ("loss" in name.lower() or beyond.mean() > 0.5):
            step = int(beyond.argmax())
            ours, theirs = (float(side[:, step].mean()) for side in sides)
            return Numerics("differ", f"{name} at step {step + 1} is {theirs:.6g}, not {ours:.6g}")
        if np.ptp(sides[0].mean(axis=0)) > 0 or "loss" in name.lower():  # a step's constants prove nothing
            compared.append(name)
    if not compared or any("loss" in name.lower() and name not in compared for name in names):
        return Numerics(None, "identical processes differ, so it is not seeded" if names else "it yields no results")
    return Numerics("agree", f"{', '.join(compared)} over the first {steps} steps")


def _arithmetic(record: Record, stack: str) -> str:
    facts = record.stacks[stack]
    dtypes = [array["dtype"] for array in (facts.get("check") or {}).values()]
    words = " ".join(map(str, [facts.get("dtype"), *dtypes, *record.case["params"].values()]))
    for name, short in (("bfloat16", "bf16"), ("float16", "fp16")):
        if name in words or short in words.split():
            return name
    allowed = [value for key, value in facts.get("settings", {}).items() if key.endswith("allow_tf32")]
    forbidden = facts.get("variables", {}).get("NVIDIA_TF32_OVERRIDE") == "0" or (allowed and not any(allowed))
    capable = facts.get("gpus") and record.host["gpus"][0]["capability"][0] >= 8
    return "tf32" if capable and not forbidden else "float32"
