"""The Python interface: `harness.run`, `harness.load` and `harness.compare`."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.analysis.record import Settings
from harness.analysis.results import summarise, summarise_across
from harness.errors import UsageError
from harness.report.frames import Results
from harness.report.words import texts
from harness.store.find import find_all
from harness.store.run import Run

PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]


def run(
    *scenarios: Names,
    command: str | Sequence[PathLike] | None = None,
    stacks: Names = (),
    params: Mapping[str, Any] | None = None,
    gpus: int | None = None,
    label: str | None = None,
    runtime: str | None = None,
    precision: float = Settings.precision,
    margin: float = Settings.margin,
    budget: float = Settings.budget,
    results: PathLike = "results",
    quiet: bool = False,
) -> Results:
    """Measure, as `cudabench run` does. Precision and margin are fractions, and the budget is in seconds."""
    from harness.measure.plan import Request
    from harness.measure.runs import start
    from harness.report.progress import Display
    from harness.spec.command import words
    from harness.spec.scenario import Scenario, command_scenario, looks_like_a_command

    named: list[str | Scenario] = [*texts(scenarios)]
    for name in texts(scenarios):
        if looks_like_a_command(name):
            raise UsageError(f"{name} is no scenario. To measure a command, pass command={name!r}.")
    if command:
        named.append(command_scenario(words(command) if isinstance(command, str) else texts(command)))
    if not named:
        raise UsageError("name at least one scenario, or a command.")
    _require_between(0, 1, precision=precision, margin=margin)
    _require_between(0, math.inf, budget=budget)
    values = json.loads(json.dumps(dict(params or {}), default=_plain))
    request = Request(
        scenarios=named,
        stacks=texts([stacks]),
        overrides=list(values.items()),
        gpus=gpus,
        label=label,
        runtime=runtime,
        settings=Settings(precision, margin, budget),
    )
    with Display(quiet).showing() as display:
        return Results(summarise([start(request, Path(results).expanduser(), display)]))


def load(*runs: Names, results: PathLike = "results") -> Results:
    """Runs by folder, id or label, or `latest`. With none named, every run in `results`."""
    return Results(summarise(_found(runs, results) if runs else find_all([], Path(results).expanduser())))


def compare(
    baseline: Names, candidate: Names, margin: float = Settings.margin, results: PathLike = "results"
) -> Results:
    """Compare runs made at different times, as `cudabench compare` does."""
    _require_between(0, 1, margin=margin)
    return Results(summarise_across(_found([baseline], results), _found([candidate], results), margin))


def _plain(value: Any) -> Any:
    """A path, or NumPy's number or array, as JSON has them."""
    if not isinstance(value, os.PathLike) and not hasattr(value, "tolist"):
        raise UsageError(
            f"a parameter must be a number, text, a path, None, or a list or dict of those, not {value!r}."
        )
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def _found(runs: Iterable[Names], results: PathLike) -> list[Run]:
    if not (names := texts(runs)):
        raise UsageError("the list of runs is empty.")
    return find_all(names, Path(results).expanduser())


def _require_between(low: float, high: float, **values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, int | float) or not low < value < high:
            wanted = "a fraction, such as 0.02 for 2%" if high == 1 else "a number of seconds above zero"
            raise UsageError(f"{name} must be {wanted}, not {value!r}.")
