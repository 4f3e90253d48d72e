"""A set of fresh processes: start as many as fit, take their first steps, and warm them up."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import Any

from harness.analysis.estimate import t_quantile
from harness.analysis.verdict import ENOUGH_TEAMS, LEAST_TEAMS
from harness.host import machine
from harness.host.telemetry import Telemetry
from harness.measure.journal import Journal
from harness.measure.script import new_worker
from harness.measure.turns import SLOW_STEP, Pace, Team
from harness.measure.warmup import settle, warm
from harness.measure.worker import Task, Worker, WorkerFailed, gather

HEADROOM = 1.3  # a first step does not show a process's peak
IMPORT_BYTES = 1 << 30  # allowed for a process that has only imported its framework
SLOW_WARM_UP = 1.0  # seconds
TIMED_SHARE = 0.03  # of the budget, for teams that take their first step alone so that it can be timed


class TooCrowded(Exception):
    """Not even one process of each stack fits."""


@dataclass
class Sizing:
    """What earlier waves of a case have shown."""

    teams: int  # in a wave; 0 when processes must run one at a time
    known: bool = False
    autotunes: bool = False
    warm_steps: int = 0
    spare_steps: int = 0  # of those, the last ones, which serve only to compare results
    cores: float = 1.0  # that a worker keeps busy during its turn
    timed_teams: int = 1
    gpu_bytes: dict[str, int] = field(default_factory=dict)
    host_bytes: dict[str, int] = field(default_factory=dict)


def wanted_teams(tasks: Sequence[Task], compared: bool) -> int:
    """Processes start side by side, so the cores decide how many are cheap."""
    width = sum(task.ranks for task in tasks)
    if compared:
        return max(LEAST_TEAMS, min(ENOUGH_TEAMS, max(10, round(1.25 * machine.cores())) // width))
    return max(LEAST_TEAMS, min(5, machine.cores() // (2 * width)))


class Wave:
    def __init__(
        self, journal: Journal, tasks: Sequence[Task], telemetry: Telemetry, sizing: Sizing, log: Callable[[str], Path]
    ) -> None:
        self.journal, self.tasks, self.telemetry, self.sizing, self._log = journal, tasks, telemetry, sizing, log
        self.teams: dict[int, dict[str, Worker]] = {}
        self.set_up = 0  # how many have been allowed to take memory
        self._on_gpu = any(task.venue.gpus for task in tasks)
        self._workers: list[Worker] = []
        self._starts: dict[Worker, dict[str, Any]] = {}

    def start(self, numbers: Sequence[int], pace: Pace) -> list[Team]:
        """Nothing is still starting or warming up when this returns."""
        sizing = self.sizing
        self.journal.report("starting processes")
        room = machine.available_memory() // (IMPORT_BYTES * sum(task.ranks for task in self.tasks))
        self._spawn(numbers if sizing.known else numbers[: max(1, room)])
        t_quantile(1, 0.05)  # SciPy's import costs nothing while the workers are busy with theirs
        first = self.teams[numbers[0]]
        if sizing.known:
            self._set_up(self.workers())
        else:
            self._pilot(list(first.values()))
            gather(self.workers())

        self.journal.report("warming up")
        traces = settle(list(first.values()), pace, sizing, self.journal)
        if pace.slowest > SLOW_STEP or (not self._together and pace.slowest * sizing.warm_steps > SLOW_WARM_UP):
            self._fit_budget(pace)
        self._set_up([worker for worker in self.workers() if worker not in self._starts])
        steps = {
            worker: sizing.warm_steps - sizing.spare_steps * (place >= LEAST_TEAMS)
            for place, team in enumerate(self.teams.values())
            for worker in team.values()
            if worker not in traces
        }
        # Pools of spinning threads crawl when there are more of them than cores.
        at_once = max(1, int(machine.cores() / (sizing.cores if sizing.cores > 1.5 else 0.8))) if self._together else 1
        traces |= warm(steps, at_once)
        for name, worker in first.items():
            self.journal.emit("stack", stack=name, facts={"background": worker.background})
        for number, team in self.teams.items():
            for name, worker in team.items():
                start = self._starts[worker]
                trace = [start.pop("values"), *traces[worker]]
                self.journal.emit("worker", stack=name, team=number, trace=trace, **start)
        return [Team(number, team) for number, team in self.teams.items()]

    def workers(self) -> list[Worker]:
        return [worker for team in self.teams.values() for worker in team.values()]

    def keep(self, kept: slice) -> None:
        """Let the other teams go."""
        for number in self.teams.keys() - list(self.teams)[kept]:
            for worker in self.teams.pop(number).values():
                worker.hang_up()

    def stop(self) -> None:
        for worker in self._workers:
            worker.hang_up()
        self._each(Worker.stop, self._workers)

    @property
    def _together(self) -> bool:
        """Whether untimed steps may overlap. On a CPU they would only get in each other's way."""
        return self._on_gpu and not self.sizing.autotunes

    def _spawn(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self.teams[number] = {}
            for task in self.journal.rng.sample(self.tasks, len(self.tasks)):
                self._workers.append(new_worker(task, self._log(f"{task.stack}-{number}"), self.telemetry))
                self.teams[number][task.stack] = self._workers[-1]
        self._each(methodcaller("start"), self.workers())

    def _pilot(self, team: list[Worker]) -> None:
        """One team goes ahead, a process at a time, while the others import. Its needs size the wave."""
        sizing, journal = self.sizing, self.journal
        gather(team)
        began, first_steps = journal.elapsed(), 0.0
        for worker in team:
            free, name = self.telemetry.free_memory(), worker.task.stack
            if sizing.host_bytes and self._room(max(sizing.gpu_bytes.values()), max(sizing.host_bytes.values())) < 1:
                raise TooCrowded
            self._prepare([worker])
            reply = self._first_step([worker], alone=len(self._workers) == 1)
            first_steps += reply["seconds"] or 0
            sizing.gpu_bytes[name] = max(0, (free or 0) - (self.telemetry.free_memory() or 0))
            sizing.host_bytes[name] = reply["host_bytes"]
            sizing.autotunes |= reply["autotunes"] and self._on_gpu
        fit = 1 + self._room(sum(sizing.gpu_bytes.values()), sum(sizing.host_bytes.values()))
        serial = journal.elapsed() - began if sizing.autotunes else 0 if self._together else first_steps
        affordable = max(LEAST_TEAMS, int(0.3 * journal.record.settings.budget / max(serial, 1e-3)))
        sizing.timed_teams = max(1, min(3, int(TIMED_SHARE * journal.record.settings.budget / max(first_steps, 1e-3))))
        sizing.teams, sizing.known = min(sizing.teams, fit, affordable), True
        self.keep(slice(sizing.teams))

    def _fit_budget(self, pace: Pace) -> None:
        """Keep only the teams that have time to warm up and take a turn."""
        journal, step = self.journal, pace.slowest * len(self.tasks)
        starting, turn = step * (1 + self.sizing.warm_steps), step * sum(pace.long(journal.rng))
        left = journal.record.settings.budget - journal.elapsed()
        self.sizing.teams = min(self.sizing.teams, max(LEAST_TEAMS, int((left + starting) / (starting + 2 * turn))))
        self.keep(slice(self.sizing.teams))
        if len(self.teams) >= LEAST_TEAMS and not journal.record.visits["long"]:
            journal.needs(len(self.teams) * (starting + turn) - starting, f"a step takes {pace.slowest:.2g} s")

    def _room(self, gpu_bytes: int, host_bytes: int) -> int:
        """How many more of this size fit."""
        free = self.telemetry.free_memory()
        on_gpu = free / (HEADROOM * gpu_bytes) if free is not None and gpu_bytes else math.inf
        return int(min(on_gpu, machine.available_memory() / (HEADROOM * max(1, host_bytes))))

    def _set_up(self, workers: list[Worker]) -> None:
        gather(workers)
        for group in [[worker] for worker in workers] if self.sizing.autotunes else [workers]:
            self._prepare(group)
        # The timed ones go last, so that neither stack pays for reading libraries from disk.
        split = max(0, len(workers) - self.sizing.timed_teams * len(self.tasks)) if self._together else 0
        if split:
            self._first_step(workers[:split], alone=False)
        for worker in workers[split:]:
            self._first_step([worker], alone=True)

    def _prepare(self, workers: list[Worker]) -> None:
        for worker in workers:
            self._starts[worker] = {"import_s": worker.reply["seconds"]}
            worker.order("set up")
        self.set_up += len(workers)
        gather(workers)

    def _first_step(self, workers: list[Worker], alone: bool) -> dict[str, Any]:
        for worker in workers:
            self._starts[worker]["setup_s"] = worker.reply["seconds"]
            worker.order("first step")
        gather(workers)
        for worker in workers:
            reply = worker.reply
            self._starts[worker] |= {"first_step_s": reply["seconds"] if alone else None, "values": reply["values"]}
            self._note_first_step(worker, reply)
        return reply

    def _note_first_step(self, worker: Worker, reply: dict[str, Any]) -> None:
        name, given = worker.task.stack, len(worker.task.venue.gpus)
        # Code with no framework is labelled CPU, unless GPUs were asked for. A framework that misses its GPU fails.
        if given and not reply["gpus"] and (reply["framework"] or self.journal.record.case["gpus_required"]):
            worker.facts = worker.ask("describe")
            raise WorkerFailed(worker, ran_on_cpu=True)
        facts = {"gpus": min(given, reply["gpus"]), "replicas": int(reply["values"].get("replicas", 0)) or None}
        if not facts.items() <= self.journal.record.stacks[name].items():
            self.journal.emit("stack", stack=name, facts=facts)
        self.journal.note(reply["note"][:200], name)

    @staticmethod
    def _each(action: Callable[[Worker], None], workers: Sequence[Worker]) -> None:
        with ThreadPoolExecutor(8) as pool:  # an engine takes a quarter of a second over each
            list(pool.map(action, workers))
