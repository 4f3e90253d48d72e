"""Warm workers up: one team until its times settle, then the others for as many steps as that took."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from harness.measure.journal import Journal
from harness.measure.turns import Pace
from harness.measure.worker import Worker, gather

TRACED_STEPS = 12  # whose results are kept, to compare across stacks
TRACE_SECONDS = 1.0  # that each worker may always spend on them
LEAST_SECONDS = 0.04
IMPROVING = 0.93
SETTLED = 1.03  # times the steady step
TAIL = 0.002  # of a step: a wait for the device that is shorter hides nothing
SHARE = 0.08  # of the budget, for a worker whose times keep falling
Traces = dict[Worker, list[dict[str, float]]]


class Warmed(Protocol):
    warm_steps: int
    spare_steps: int
    cores: float


def settle(team: Sequence[Worker], pace: Pace, learned: Warmed, journal: Journal) -> Traces:
    """Run a cycle, then ever longer stretches until one is no faster than the one before."""
    if learned.warm_steps:
        return warm(dict.fromkeys(team, learned.warm_steps), at_once=1)
    limit = SHARE * journal.record.settings.budget * len(team)
    began = journal.elapsed()
    first = [worker.ask("trace", steps=1)["trace"] for worker in team]
    # Slow steps are traced for fewer steps, unless a cycle is due anyway.
    affordable = max(limit / 4, TRACE_SECONDS * len(team)) / (journal.elapsed() - began)
    steps = max(pace.cycle - 1, 1, int(min(TRACED_STEPS, affordable)))
    most = pace.lifespan // 4
    steps = min(steps, max(2, most // 2))
    traces = warm(dict.fromkeys(team, steps - 1), at_once=1)
    traced, singly = steps, [worker.reply.get("times", []) for worker in team]
    traces = {worker: (start + traces[worker])[:TRACED_STEPS] for worker, start in zip(team, first, strict=True)}
    warmed, stretch, before = steps, pace.cycle, None
    while True:
        stretch = max(1, min(stretch, most - steps))
        turns = [worker.turn(stretch) for worker in team]
        times = [turn["seconds"] / stretch for turn in turns]
        if steps + stretch >= most:  # a short-lived workload must keep steps to be measured
            warmed = steps
            break
        if stretch * max(times) < LEAST_SECONDS:
            steps += stretch
            stretch *= min(8, int(LEAST_SECONDS / (stretch * max(times))) + 1)
            continue
        if before and all(now > IMPROVING * then for now, then in zip(times, before, strict=True)):
            break
        late = journal.elapsed() - began > limit
        if before:
            warmed = steps
            if late:
                journal.note("step times were still falling when warm-up ended; raise --budget or declare `cycle`")
        if late:
            break
        steps += stretch
        stretch, before = stretch * (2 if before else 1), times
    learned.warm_steps = warmed
    if warmed == traced:
        learned.spare_steps = min(max(0, warmed - max(1, pace.cycle - 1)), *map(settled_steps, singly, times))
    learned.cores = max(turn["cpu"] / turn["seconds"] for turn in turns)
    pace.learn(times)
    if len(team) == len(journal.record.working):
        tail = max(turn["drain"] for turn in turns)
        pace.overlaps = tail > TAIL * min(times) or any(worker.background for worker in team)
    return traces


def settled_steps(times: Sequence[float], steady: float) -> int:
    """How many of the last steps already ran at the steady pace."""
    return next((count for count, time in enumerate(reversed(times)) if time > SETTLED * steady), len(times))


def warm(steps: Mapping[Worker, int], at_once: int) -> Traces:
    workers = list(steps)
    traces: Traces = {}
    for group in (workers[start : start + at_once] for start in range(0, len(workers), at_once)):
        for worker in group:
            worker.order("trace", steps=min(steps[worker], TRACED_STEPS))
        gather(group)
        traces |= {worker: worker.reply["trace"] for worker in group}
        for worker in group:
            if steps[worker] > TRACED_STEPS:
                worker.order("turn", steps=steps[worker] - TRACED_STEPS)
        gather(group)
    return traces
