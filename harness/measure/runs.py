"""Start a run, or take one up again."""

import contextlib
import math
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.analysis.record import Record, Settings, each_record, read
from harness.analysis.speed import speeds
from harness.analysis.verdict import decide
from harness.errors import HostError, UsageError
from harness.host import allocation, machine
from harness.host.gpus import Inventory, inventory
from harness.measure import requeue
from harness.measure.plan import Planner, Request, command_inputs, scenario_files
from harness.measure.session import RunProgress, Session, Work, to_measure
from harness.measure.workshop import Workshop
from harness.spec.scenario import Scenario
from harness.spec.secrets import WITHHELD
from harness.stacks.resolve import Stack
from harness.store import snapshot
from harness.store.run import Run

Plan = tuple[dict[str, Any], dict[str, bytes]]  # a manifest, and the files to keep beside it
Planning = Callable[[Inventory, Workshop, Callable[[str], None]], Plan]


class Stopped(Exception):
    """Measuring ended early, by a signal or by the error given. What was finished is in the run."""

    def __init__(self, run: Run, error: OSError | None = None) -> None:
        why = f"{error.strerror or error}" if error else "interrupted"
        super().__init__(f"{why}; finished measurements are kept. Carry on with: cudabench resume {run.folder}")
        self.run, self.error = run, error


@dataclass(frozen=True)
class More:
    """What `resume` may ask beyond finishing: with a budget or a precision, more evidence for what is finished."""

    budget: float | None = None
    precision: float | None = None
    allow_busy: bool = False


def start(request: Request, results: Path, progress: RunProgress, plan: Planning | None = None) -> Run:
    if earlier := requeue.earlier_run(results, request):
        progress.say(f"This job was requeued; carrying on with {earlier.folder}")
        return resume(earlier, None, None, False, progress)
    gpus, workshop = inventory(), Workshop(request.runtime, progress.say)
    with signals_interrupt():
        place = (gpus, workshop, progress.say)
        manifest, files = plan(*place) if plan else Planner(request, *place).plan()
    return carry_out(manifest, files | requeue.marks(request), results, gpus, workshop, progress)


def carry_out(
    manifest: dict[str, Any],
    files: dict[str, bytes],
    results: Path,
    gpus: Inventory,
    workshop: Workshop,
    progress: RunProgress,
) -> Run:
    """Store a plan whose stacks are ready, and measure it."""
    run = create(results, manifest, files)
    scenarios = {name: Scenario.model_validate(stored) for name, stored in manifest["scenarios"].items()}
    with _guarded(run):
        Session(run, scenarios, gpus, workshop, progress).measure(unfinished(run, More()))
    return run


def create(results: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> Run:
    try:
        return Run.create(results, manifest, files)
    except OSError as error:
        raise HostError(f"cannot write to {results}: {error.strerror}. Choose another folder with --results.") from None


def resume(run: Run, budget: float | None, precision: float | None, allow_busy: bool, progress: RunProgress) -> Run:
    """Finish what is missing. With a budget or a precision, also add evidence to what is finished."""
    with _guarded(run):
        take_up(run, unfinished(run, More(budget, precision, allow_busy)), progress)
    return run


def unfinished(run: Run, more: More) -> list[Work]:
    work: list[Work] = []
    for index, record in enumerate(each_record(run, turns=False)):
        names = to_measure(record)
        if names and (more.budget or more.precision or not record.ended or names != record.working):
            record = read(run, index)
            settings = _sharper(record, more.budget, more.precision)
            work.append((index, record, replace(settings, allow_busy=more.allow_busy or settings.allow_busy)))
    return work


def take_up(run: Run, work: Sequence[Work], progress: RunProgress) -> None:
    """Measure cases that an earlier command planned. The caller sees to it that nothing else is measuring them."""
    gpus, workshop = inventory(), Workshop(None, progress.say)
    scenarios = {}
    for _, record, _ in work:
        require_same(run, record, gpus, workshop)
        scenarios[record.case["scenario"]] = same_scenario(run, record, progress)
    Session(run, scenarios, gpus, workshop, progress).measure(work)


def stored_stack(run: Run, name: str) -> Stack:
    """The stack as it was planned, with its secrets from the shell and its image as the .sif that was made of it."""
    stored, file = run.manifest["stacks"][name], run.manifest["environments"].get(name, {}).get("file")
    withheld = [key for key, value in stored["env"].items() if value == WITHHELD]
    if unset := [key for key in withheld if key not in os.environ]:
        raise UsageError(f"{name} sets {unset[0]}, which was kept out of the results; export it and try again.")
    if file and not Path(file).exists() and (allocation.current() or stored["kind"] == "image"):
        raise HostError(f"{name} runs in {file}, which {machine.name()} does not have; every node must see it.")
    changes = {"env": stored["env"] | {key: os.environ[key] for key in withheld}}
    return Stack.model_validate(stored | changes | ({"image": file} if file and stored["kind"] == "image" else {}))


def _sharper(record: Record, budget: float | None, precision: float | None) -> Settings:
    """The target is fixed before measuring, since stopping at the first verdict would invite false ones."""
    settings = record.settings
    if budget and record.ended and not precision:
        targets = [settings.precision]
        for speed in filter(None, speeds(record).values()):
            needed = decide(speed.estimate, settings).needed
            targets += [speed.estimate.half_width() / math.sqrt(2), 0.8 * (needed or math.inf)]
        precision = min(targets)
    return replace(settings, budget=budget or settings.budget, precision=precision or settings.precision)


def require_same(run: Run, record: Record, gpus: Inventory, workshop: Workshop) -> None:
    """New turns are pooled with the old, so nothing beneath them may have changed."""
    advice = "Make a new run, and set the two side by side with `cudabench compare`."
    if any(record.case["gpus"].values()):
        gpus.require_usable()
    if record.host and not allocation.current():  # Slurm chooses the node, and a case that moves begins afresh
        now = {"driver": gpus.driver, "cpu": machine.describe()["cpu"]}
        changed = [f"the {key} was {record.host[key]}" for key in now if record.host[key] != now[key]]
        names = {gpu.name for gpu in gpus.gpus}
        changed += [f"the GPU was {gpu['name']}" for gpu in record.host["gpus"] if gpu["name"] not in names]
        if changed:
            raise HostError(f"this host differs from that of {run.id}, where {changed[0]}. {advice}")
    for name in (name for name in record.case["stacks"] if name not in record.case["skipped"]):
        before = run.manifest["environments"][name]
        environment = workshop.environment(name, stored_stack(run, name), before["runtime"])
        if environment.identity != before["identity"]:
            raise HostError(f"the software of {name} has changed since {run.id} began. {advice}")
    data = record.case["data"]
    if data and not (Path(data["path"]).exists() and snapshot.data(Path(data["path"]))["sha256"] == data["sha256"]):
        raise UsageError(f"{data['path']} has changed since {run.id} began. Make a new run.")


def same_scenario(run: Run, record: Record, progress: RunProgress) -> Scenario:
    scenario = Scenario.model_validate(run.manifest["scenarios"][record.case["scenario"]])
    with contextlib.suppress(OSError):
        case, code = record.case, scenario_files(scenario)[0]
        if snapshot.digest(code) == case["code"]:
            if scenario.command and command_inputs(scenario, case["params"], code).digest != case["inputs"]:
                raise UsageError(f"the configuration of {scenario.name} has changed since {run.id}. Make a new run.")
            return scenario
    if scenario.command:
        raise UsageError(f"the code of {scenario.name} has changed or moved since {run.id} began. Make a new run.")
    progress.say(f"The code of {scenario.name} has changed or moved; using the copy in the run's folder.")
    return scenario.model_copy(update={"folder": (run.folder / "scenarios" / scenario.name).absolute()})


@contextlib.contextmanager
def _guarded(run: Run) -> Iterator[None]:
    try:
        with run.exclusive(), signals_interrupt():
            yield
    except KeyboardInterrupt:
        raise Stopped(run) from None
    except OSError as error:
        raise Stopped(run, error) from error


@contextlib.contextmanager
def signals_interrupt() -> Iterator[None]:
    """SIGTERM and a closed terminal end a run as Ctrl-C does. A signal that is ignored, as under nohup, stays so."""
    ours = threading.current_thread() is threading.main_thread()
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if ours and signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
