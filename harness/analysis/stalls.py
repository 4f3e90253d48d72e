"""Stalls that come at the same steps in every process, such as a checkpoint or an evaluation.

A rare one falls into the timed steps once or twice, which says little of its share in a long run. So each counts by how
often it recurs rather than by how often it was met. docs/method.md gives the rules.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from harness.analysis.estimate import Estimate, t_quantile
from harness.analysis.record import Record
from harness.store.run import Event

KINDS = ("short", "long", "scout", "whole")
LONGER = 4  # times the mean step
MOST = 8  # kinds of stall that are looked at, the longest first
UNMEASURED = 0.2  # the relative half-width believed of a stall that was timed once or twice


@dataclass
class Stall:
    step: int  # one at which it was met
    period: int  # if it is not `regular`, the shortest that the other steps allow
    regular: bool  # seen to recur; otherwise it may never come again
    witnessed: bool  # in a second team
    seconds: dict[str, float]  # beyond an ordinary step, by stack
    half_widths: dict[str, float]

    @property
    def rate(self) -> float:
        """For each step. Where that is unknown, the middle of its range."""
        return (1 if self.regular else 0.5) / self.period

    def within(self, first: int, steps: int) -> range:
        """Its places in a turn."""
        return range((self.step - first) % self.period, steps, self.period)


@dataclass
class Stalls:
    found: list[Stall] = field(default_factory=list)
    ordinary: dict[str, float] = field(default_factory=dict)  # a step's seconds, by stack

    def spread(self, visits: Sequence[Event]) -> list[Event]:
        """The same turns, with each stall's time shared among all steps at its rate."""
        if not self.found:
            return list(visits)
        return [visit | {"by": {name: self._spread(visit, name) for name in visit["by"]}} for visit in visits]

    def cost(self, stall: Stall, stack: str) -> float:
        """Its share of a stack's time."""
        return stall.seconds.get(stack, 0.0) * stall.rate / self._step(stack)

    def doubt(self, stall: Stall, stack: str, baseline: str | None = None) -> float:
        """How far its unknown rate may move a stack's step time, or its ratio to a baseline's."""
        return 0.0 if stall.regular else abs(self.cost(stall, stack) - (self.cost(stall, baseline) if baseline else 0))

    def widen(self, estimate: Estimate, stack: str, baseline: str | None = None) -> Estimate:
        if not self.found or estimate.freedom <= 0:
            return estimate
        names = [stack, baseline] if baseline else [stack]
        widths = [
            each.half_widths.get(name, 0.0) * each.rate / self._step(name) for each in self.found for name in names
        ]
        error = math.hypot(*widths) / Estimate(1.0, 1.0, estimate.freedom).half_width()
        doubt = sum(self.doubt(each, stack, baseline) for each in self.found)
        return replace(estimate.with_error(error), allowance=estimate.allowance + doubt)

    def _added(self, stack: str) -> float:
        return sum(each.seconds.get(stack, 0.0) * each.rate for each in self.found)

    def _step(self, stack: str) -> float:
        return self.ordinary.get(stack, math.inf) + self._added(stack)

    def _spread(self, visit: Event, stack: str) -> Event:
        turn, steps, added = visit["by"][stack], visit["steps"], self._added(stack)
        if "first" not in turn or stack not in self.ordinary:
            return dict(turn)
        marks, usual = turn["marks"], 1e6 * self.ordinary[stack]
        if not marks:
            taken = sum(each.seconds[stack] * len(each.within(turn["first"], steps)) for each in self.found)
        elif places := {place for each in self.found for place in each.within(turn["first"], steps)}:
            taken = sum(marks[place] - usual for place in places) / 1e6
            marks = [usual if place in places else mark for place, mark in enumerate(marks)]
        else:
            taken = 0.0
        return {**turn, "seconds": turn["seconds"] - taken + steps * added, "marks": marks}


class _Steps:
    """Every single step that was timed on one stack, by its number in the process."""

    def __init__(self, turns: Sequence[Event]) -> None:
        counts = np.array([len(turn["marks"]) for turn in turns])
        times = np.fromiter(chain.from_iterable(turn["marks"] for turn in turns), float) / 1e6
        firsts = np.array([turn["first"] for turn in turns])
        self.numbers = np.arange(len(times)) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
        long = times > LONGER * times.mean()
        self.ordinary = float(times[~long].mean())
        self.excess = times - self.ordinary
        self.least = LONGER * float(times.mean()) - self.ordinary
        self.timings = np.bincount(self.numbers)
        self.level = np.full(len(self.timings), np.nan)  # the excess that most teams saw; NaN if none timed the step
        if long.any():
            timed = self.timings > 0
            middles = np.cumsum(self.timings) - self.timings + (self.timings - 1) // 2
            self.level[timed] = self.excess[np.lexsort((self.excess, self.numbers))][middles[timed]]

    def at(self, step: int, period: int, besides: Sequence[Stall]) -> NDArray[np.float64]:
        chosen = self.numbers % period == step % period
        for other in besides:
            chosen &= self.numbers % other.period != other.step % other.period
        return np.compress(chosen, self.excess)


_known: WeakKeyDictionary[Record, tuple[list[int], Stalls]] = WeakKeyDictionary()


def stalls(record: Record) -> Stalls:
    size = [record.waves, *(len(record.visits[kind]) for kind in KINDS)]
    if record not in _known or _known[record][0] != size:
        _known[record] = size, _find(record)
    return _known[record][1]


def furthest(record: Record, *stacks: str) -> int | None:
    """The number of the last step that was timed."""
    visits = [visit for kind in KINDS for visit in record.turns(kind, *stacks) if "first" in visit["by"][stacks[0]]]
    return max((visit["by"][stacks[0]]["first"] + visit["steps"] - 1 for visit in visits), default=None)


def _find(record: Record) -> Stalls:
    steps: dict[str, _Steps] = {}
    for name in record.working:
        turns = [visit["by"][name] for kind in KINDS for visit in record.turns(kind, name)]
        if marked := [turn for turn in turns if turn["marks"] and "first" in turn]:
            steps[name] = _Steps(marked)
    result = Stalls([], {name: each.ordinary for name, each in steps.items()})
    for _ in range(MOST):
        peaks = {name: np.nan_to_num(each.level).max() / each.least for name, each in steps.items()}
        if max(peaks.values(), default=0) < 1:
            break
        leader = steps[max(peaks, key=peaks.__getitem__)]
        step = int(np.nanargmax(leader.level))
        stall = _trace(leader, step, steps, result.found)
        if stall is None:  # many alike, at no steady distance: their plain mean is the best guess
            break
        hiccup = not stall.witnessed and leader.level[step] < record.settings.margin * stall.period * leader.ordinary
        for each in steps.values():
            each.level[slice(step, step + 1) if hiccup else slice(step % stall.period, None, stall.period)] = np.nan
        if hiccup:
            continue
        for longer in result.found:  # one that coincides with this was timed together with it
            if stall.regular and stall.within(longer.step, 1):
                longer.seconds = {name: seconds - stall.seconds[name] for name, seconds in longer.seconds.items()}
        result.found.append(stall)
    return result


def _trace(leader: _Steps, step: int, steps: Mapping[str, _Steps], earlier: Sequence[Stall]) -> Stall | None:
    """The stall at this step, with the shortest period that no timed step contradicts."""
    alike, unlike = leader.level >= leader.level[step] / 2, leader.level < leader.level[step] / 2
    gaps = np.unique(np.abs(np.flatnonzero(alike) - step)).tolist()
    gap = next((each for each in gaps if each > 1 and _allowed(unlike, step, each)), 0)
    period = next(each for each in range(2, len(alike) + 2) if gap % each == 0 and _allowed(unlike, step, each))
    family = np.flatnonzero(alike[step % period :: period])
    if alike.sum() > 3 * len(family):
        return None
    timings = len(leader.at(step, period, earlier))
    regular = timings >= 3 and 1 in np.diff(family)
    seen = {name: each.at(step, period, earlier) for name, each in steps.items()}
    seconds = {name: float(each.mean()) if len(each) else 0.0 for name, each in seen.items()}
    half_widths = {
        name: t_quantile(len(each) - 1, 0.05) * float(each.std(ddof=1)) / math.sqrt(len(each))
        if len(each) > 2
        else UNMEASURED * abs(seconds[name])
        for name, each in seen.items()
    }
    return Stall(step, period, regular, regular or int(leader.timings[step]) > 1, seconds, half_widths)


def _allowed(unlike: NDArray[np.bool_], step: int, period: int) -> bool:
    if step + period < len(unlike) and unlike[step + period]:  # the usual case, and quicker to see
        return False
    return not unlike[step % period :: period].any()
