"""A case's step times, and the ratios between its stacks: which turns to believe, and what they say."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.estimate import Estimate, ratio_of_totals
from harness.analysis.record import Record
from harness.analysis.stalls import stalls
from harness.analysis.waking import warm_ratio
from harness.store.run import Event

RESTLESS = 0.15  # of one core, used by all paused workers together
PREFETCHED = 0.92  # short turns this much faster than long ones lived on work done during the pause
MIN_SHORT_ROUNDS = 4
CROWDED = 0.05
GPU_BOUND = 95  # percent utilization
# The least drift that is believed, as a standard deviation, of work that the host or the GPU bounds.
PROCESS_DRIFT = {"host": 0.03, "gpu": 0.004}
RUN_DRIFT = {"host": 0.10, "gpu": 0.01}


@dataclass(frozen=True)
class Speed:
    """A candidate's time over the baseline's."""

    estimate: Estimate
    basis: str  # the kind of turn that it comes from: short, long, or whole for processes that ran one at a time
    reason: str | None = None  # why not from short turns


def speeds(record: Record) -> dict[str, Speed | None]:
    return {name: speed(record, name) for name in record.candidates}


def speed(record: Record, candidate: str) -> Speed | None:
    found = _speed(record, candidate)
    return found and replace(found, estimate=stalls(record).widen(found.estimate, candidate, record.baseline))


def _speed(record: Record, candidate: str) -> Speed | None:
    baseline, spread = record.baseline, stalls(record).spread
    short, long, whole = (spread(record.turns(kind, baseline, candidate)) for kind in ("short", "long", "whole"))
    if whole:
        estimate = _plain_ratio(whole, baseline, candidate)
        floor = PROCESS_DRIFT[bound_by(record, baseline, candidate)] * math.sqrt(2 / estimate.units)
        reason = "the command has no steps" if record.stacks[baseline].get("timed_whole") else "only one process fits"
        return Speed(replace(estimate, floor=floor), "whole", reason)
    if not long:
        return None
    sustained = _plain_ratio(long, baseline, candidate)
    if len({visit["round"] for visit in short}) < MIN_SHORT_ROUNDS:
        return Speed(sustained, "long")
    quick = warm_ratio(short, baseline, candidate)
    busy = sum(turn["paused_cpu"] for visit in short for turn in visit["by"].values())
    if busy > RESTLESS * sum(turn["seconds"] for visit in short for turn in visit["by"].values()):
        return Speed(sustained, "long", "paused processes keep the CPU busy, as thread pools and loaders do")
    threaded = [name for name in (baseline, candidate) if _works_unseen(record, short, name)]
    usual = {name: statistics.median(_per_step([visit], name) for visit in long) for name in threaded}
    if any(_per_step(short, name) < PREFETCHED * usual[name] for name in threaded):
        return Speed(sustained, "long", "steps are faster after a pause, as when a loader prefetches")
    gap = abs(math.log(quick.value / sustained.value))
    if gap > max(record.settings.margin / 2, math.hypot(quick.half_width(0.01), sustained.half_width(0.01))):
        return Speed(sustained, "long", "short and long turns disagree")
    barely_begun = sum(visit["steps"] for visit in short) < sum(visit["steps"] for visit in long) / 2
    if barely_begun and sustained.half_width() < quick.half_width() / 2:
        return Speed(sustained, "long")
    return Speed(quick, "short")


def sustained_turns(record: Record, *stacks: str) -> list[Event]:
    return record.turns("whole", *stacks) or record.turns("long", *stacks)


def step_time(record: Record, stack: str, speeds: dict[str, Speed | None]) -> Estimate | None:
    """Seconds a step, from long turns.

    Where short turns gave the ratios between stacks, the long turns of all those stacks set one common level.
    """
    ratios = {name: found.estimate.value for name, found in speeds.items() if found and found.basis == "short"}
    ratios[record.baseline] = 1.0
    if stack not in ratios or not sustained_turns(record, *ratios):
        ratios = {stack: 1.0}
    visits = stalls(record).spread(sustained_turns(record, *ratios))
    if not visits:
        return None
    seconds = [sum(visit["by"][name]["seconds"] / ratio for name, ratio in ratios.items()) for visit in visits]
    steps = [visit["steps"] * len(ratios) / ratios[stack] for visit in visits]
    return stalls(record).widen(ratio_of_totals(seconds, steps, *_labels(visits)), stack)


def noise_floor(record: Record, candidate: str, basis: str) -> float | None:
    """The relative standard deviation of one process's step time, once drift has been cancelled.

    Teams are made of identical processes, so nothing else makes their ratios differ.
    """
    teams: dict[int, list[Event]] = defaultdict(list)
    for visit in stalls(record).spread(record.turns(basis, record.baseline, candidate)):
        teams[visit["team"]].append(visit)
    logs = [math.log(_per_step(visits, candidate) / _per_step(visits, record.baseline)) for visits in teams.values()]
    return float(np.std(logs, ddof=1) / math.sqrt(2)) if len(logs) > 1 else None


def reading(record: Record, stack: str, key: str) -> float | None:
    """The mean of an NVML reading over a stack's long turns."""
    values = [visit["by"][stack]["gpu"].get(key) for visit in sustained_turns(record, stack)]
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def crowding(record: Record, *stacks: str) -> str | None:
    """Whether the measured processes had to wait for a CPU."""
    turns = [visit["by"][name] for name in stacks for visit in sustained_turns(record, name)]
    share = sum(turn.get("queued", 0) * turn["seconds"] for turn in turns) / (sum(t["seconds"] for t in turns) or 1)
    return f"the host is busy: steps waited for a free CPU {share:.0%} of the time" if share > CROWDED else None


def bound_by(record: Record, *stacks: str) -> str:
    return "gpu" if all((reading(record, name, "utilization") or 0) >= GPU_BOUND for name in stacks) else "host"


def _works_unseen(record: Record, visits: Sequence[Event], stack: str) -> bool:
    """Whether it has threads or children that may work after its clock has stopped."""
    return bool(record.stacks[stack].get("background")) or any(visit["by"][stack].get("spun") for visit in visits)


def _plain_ratio(visits: Sequence[Event], baseline: str, candidate: str) -> Estimate:
    above, below = ([visit["by"][name]["seconds"] for visit in visits] for name in (candidate, baseline))
    return ratio_of_totals(above, below, *_labels(visits))


def _labels(visits: Sequence[Event]) -> tuple[list[int], list[int]]:
    return [visit["team"] for visit in visits], [visit["round"] for visit in visits]


def _per_step(visits: Sequence[Event], stack: str) -> float:
    return float(sum(visit["by"][stack]["seconds"] for visit in visits) / sum(visit["steps"] for visit in visits))
