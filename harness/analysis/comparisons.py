"""Comparisons between the stacks of one case, which were measured in alternation."""

import math
from dataclasses import replace
from typing import Any

from harness.analysis import numerics
from harness.analysis.differences import Side, differences
from harness.analysis.estimate import Estimate, ratio_of_means, ratio_of_totals
from harness.analysis.record import Record
from harness.analysis.rows import first_steps, outcome
from harness.analysis.speed import Speed, crowding, noise_floor, sustained_turns
from harness.analysis.stalls import furthest, stalls
from harness.analysis.verdict import ENOUGH_TEAMS, Decision, decide

Comparison = dict[str, Any]
FAILURE_VERDICTS = {(False, True): "broken", (True, False): "fixed", (True, True): "failed"}
FAR = 20  # times the time spent; a forecast beyond it rests on little unless the interval is already narrow
FIRST_STEP_DRIFT = 0.1  # the least standard deviation believed of a single timing


def outline(baseline: Side, candidate: Side, interleaved: bool) -> tuple[Comparison, bool]:
    """All but the figures of speed, and whether both sides have any."""
    case = baseline[0].case
    outcomes = [outcome(*side) for side in (baseline, candidate)]
    found: Comparison = {key: case[key] for key in ("scenario", "params", "point")}
    found |= {"baseline": baseline[1], "candidate": candidate[1], "verdict": "inconclusive"}
    found |= dict.fromkeys(("ratio", "low", "high", "numerics")) | {"interleaved": interleaved}
    found |= dict.fromkeys(("numerics_detail", "limit", "seconds_to_decide", "noise", "basis", "basis_reason"))
    found |= dict.fromkeys(("first_step", "gpu_memory", "host_memory", "energy", "processes", "seconds", "last_step"))
    found |= {"causes": [each["cause"] for each in outcomes], "differences": [], "control": False}
    found["expected"] = all(each["expected"] for each in outcomes)
    statuses = [each["status"] for each in outcomes]
    if all(record.stacks[name] for record, name in (baseline, candidate)):
        found["differences"] = differences(baseline, candidate)
    if "failed" in statuses and set(statuses) <= {"ok", "failed"}:
        found["verdict"] = FAILURE_VERDICTS[statuses[0] == "failed", statuses[1] == "failed"]
    elif statuses != ["ok", "ok"]:
        skipped = [each["evidence"][0] for each in outcomes if each["status"] == "skipped"]
        found["limit"] = skipped[0] if skipped else "the run was interrupted; `cudabench resume` finishes it"
    else:
        numbers = numerics.compare(baseline, candidate)
        found |= {"numerics": numbers.verdict, "numerics_detail": numbers.detail, "control": not found["differences"]}
        facts = [record.stacks[name] for record, name in (baseline, candidate)]
        for name, key in (("gpu_memory", "gpu_bytes"), ("host_memory", "host_bytes")):
            if facts[0][key] and facts[1][key]:
                found[name] = {"ratio": facts[1][key] / facts[0][key], "low": None, "high": None}
        before, after = (first_steps(*side) for side in (baseline, candidate))
        if before and after:
            first = ratio_of_means(after, before, (FIRST_STEP_DRIFT, FIRST_STEP_DRIFT))
            found["first_step"] = change(first) if interleaved else change(replace(first, freedom=0))
    return found, statuses == ["ok", "ok"]


def change(estimate: Estimate) -> dict[str, float | None]:
    low, high = estimate.bounds()
    return {"ratio": estimate.value, "low": low, "high": high}


def verdict_fields(decision: Decision) -> Comparison:
    return {"verdict": decision.verdict, "ratio": decision.ratio, "low": decision.low, "high": decision.high}


def compare_stacks(record: Record, candidate: str, speed: Speed | None) -> Comparison:
    found, measured = outline((record, record.baseline), (record, candidate), interleaved=True)
    if not measured:
        return found
    if speed is None:
        work = record.other_work(candidate)
        return found | {"limit": f"{work}, which is different work" if work else "the two never took turns together"}
    decision = decide(speed.estimate, record.settings)
    visits = record.turns(speed.basis, record.baseline, candidate)
    found |= verdict_fields(decision) | {"basis": speed.basis, "basis_reason": speed.reason}
    found |= {"interleaved": speed.basis != "whole", "noise": noise_floor(record, candidate, speed.basis)}
    found |= {"processes": 2 * len({visit["team"] for visit in visits}), "seconds": record.seconds}
    found["last_step"] = furthest(record, record.baseline, candidate) if visits[0]["steps"] > 1 else None
    found["energy"] = _energy(record, candidate, speed.estimate)
    if decision.verdict == "inconclusive":
        found["limit"] = _limit(record, candidate, speed, decision)
        found["seconds_to_decide"] = _forecast(record, speed.estimate, decision)
    return found


def _forecast(record: Record, estimate: Estimate, decision: Decision) -> float | None:
    """Further seconds that a decision needs. None while too little is known of the change to say."""
    if not decision.needed:
        return None
    then = replace(estimate, freedom=max(estimate.freedom, ENOUGH_TEAMS - 1)).half_width()
    times = max(0.5, (then / decision.needed) ** 2 - 1)
    vague = not decision.settled and decision.half_width > 2 * record.settings.margin
    return None if vague and times > FAR else times * record.seconds


def _limit(record: Record, candidate: str, speed: Speed, decision: Decision) -> str:
    rare = stalls(record)
    doubts = {rare.doubt(stall, candidate, record.baseline): stall for stall in rare.found}
    if sum(doubts) > decision.half_width / 2:
        return f"the stall at step {doubts[max(doubts)].step} was not seen again, so its share of a long run is unknown"
    if decision.settled:
        return f"the change is too close to the {100 * record.settings.margin:g}% margin for this precision"
    if busy := crowding(record, record.baseline, candidate):
        return busy
    if speed.reason:
        return f"{speed.reason}, so the verdict rests on long turns, which drift more"
    if speed.estimate.round_error < 0.7 * speed.estimate.error:
        return "the budget ran out while fresh processes still differed too much from each other"
    return "the budget ran out while step times still varied too much"


def _energy(record: Record, candidate: str, time: Estimate) -> dict[str, float | None] | None:
    """Energy a step is power times step time, each compared in alternation."""
    sides = (candidate, record.baseline)
    visits = [v for v in sustained_turns(record, *sides) if all(v["by"][name]["gpu"].get("watts") for name in sides)]
    if not visits:
        return None
    above, below = ([visit["by"][name]["gpu"]["watts"] for visit in visits] for name in sides)
    power = ratio_of_totals(above, below, [visit["team"] for visit in visits], [visit["round"] for visit in visits])
    freedom = min(power.freedom, time.freedom)
    return change(replace(time.with_error(power.error), value=power.value * time.value, freedom=freedom))


def geometric_means(comparisons: list[Comparison]) -> list[dict[str, Any]]:
    """One for each pair of stacks compared more than once. With any row lacking a ratio there is no mean of all."""
    pairs: dict[tuple[str, str], list[Comparison]] = {}
    for each in comparisons:
        if not each["expected"]:
            pairs.setdefault((each["baseline"], each["candidate"]), []).append(each)
    means = []
    for (baseline, candidate), group in pairs.items():
        missing = [each for each in group if each["low"] is None]
        mean: dict[str, Any] = dict.fromkeys(("ratio", "low", "high"))
        if not missing:
            widths = [math.log(each["high"] / each["low"]) / 2 for each in group]
            # Rows of separate runs drift together, so their errors do not average out.
            spread = math.hypot(*widths) if all(each["interleaved"] for each in group) else sum(widths)
            centre = sum(math.log(each["ratio"]) for each in group)
            ends = (centre, centre - spread, centre + spread)
            mean = {key: math.exp(end / len(group)) for key, end in zip(mean, ends, strict=True)}
        if len(group) > 1:
            lacking = [{key: each[key] for key in ("scenario", "point", "verdict")} for each in missing]
            means.append({"baseline": baseline, "candidate": candidate, "rows": len(group), **mean, "missing": lacking})
    return means
