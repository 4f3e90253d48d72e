"""Measure a published folder again: check it, say what would run, and run it."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.analysis.fleet import is_fleet
from harness.analysis.results import Summary, summarise
from harness.compat.choose import check_stack
from harness.errors import HostError, UsageError
from harness.host.gpus import Inventory, inventory
from harness.measure import runs as measuring
from harness.measure.plan import scenario_files
from harness.measure.script import require_sandbox
from harness.measure.session import RunProgress
from harness.measure.variables import storable
from harness.measure.workshop import Workshop
from harness.publish import method
from harness.publish.beside import twins
from harness.publish.contents import read_contents, settings_of
from harness.publish.restore import Restorer, Substitutes
from harness.report.words import duration, title
from harness.spec.command import expand
from harness.spec.names import suggest
from harness.spec.parameters import references
from harness.spec.scenario import Scenario
from harness.spec.secrets import WITHHELD
from harness.stacks.resolve import Stack
from harness.store import checksums, snapshot
from harness.store.run import Run

COPIED = Path()  # stands for the folder that a scenario's code is copied to, until there is one


@dataclass(frozen=True)
class Repeat:
    """A published run, as it would be made here."""

    run: Run
    stacks: dict[str, Stack]
    cases: list[dict[str, Any]]
    notes: list[str]
    files: dict[str, bytes]  # by path in the run's folder
    links: dict[str, Path]  # likewise, to your copies of what was not published


class Reproduction:
    """Making one builds nothing and runs nothing from the folder."""

    def __init__(
        self, folder: Path, names: Sequence[str], substitutes: Substitutes, budget: float | None, runtime: str | None
    ) -> None:
        self._budget, self._runtime = budget, runtime
        self._checked = checksums.verify(folder)
        runs = _chosen([Run.open(each) for each in checksums.published_runs(folder)], names)
        self._published, self._restorer = summarise(runs), Restorer(substitutes)
        stacks = {name for run in runs for name in run.manifest["stacks"]}
        for name in substitutes.stacks.keys() - stacks:
            raise UsageError(f"--stack {name}=...: no published stack has that name. {suggest(name, stacks)}")
        try:
            self._repeats = [self._repeat(run) for run in runs]
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"a manifest in {folder} does not describe a run: {error}") from error

    def describe(self) -> Iterator[str]:
        yield f"All {self._checked} files match their checksums. That shows they are whole, not that they are safe."
        seconds = 0.0
        for repeat in self._repeats:
            manifest = repeat.run.manifest
            seconds += (self._budget or manifest["settings"]["budget"]) * manifest["settings"]["comparisons"]
            yield f"Run {repeat.run.id}:"
            for name, scenario in manifest["scenarios"].items():
                entry = self._restorer.scenario(scenario, COPIED).get("command") or scenario["workload"]
                yield f"  runs {entry if isinstance(entry, str) else json.dumps(entry)}"
                yield f"    from {repeat.run.folder / 'scenarios' / name}"
            for case in repeat.cases:
                yield f"  measures {title(case)} on {', '.join(case['stacks'])}"
                yield from [f"    with {json.dumps(case['params'], ensure_ascii=False)}"] if case["params"] else []
                yield from [f"    reading {case['data']['path']}"] if case["data"] else []
            for name, stack in repeat.stacks.items():
                first, *rest = method.stack_lines(stack.model_dump())
                yield from (f"  stack {name}: {first}", *(f"    {line}" for line in rest))
            yield from (f"  {note}" for note in repeat.notes)
        yield f"This is someone else's code, and runs with your rights. Its budget is {duration(seconds)}, plus builds."

    def measure(self, results: Path, allow_busy: bool, protected: bool, progress: RunProgress) -> list[Run]:
        gpus = inventory()
        for repeat in self._repeats:
            for case in repeat.cases:
                for name in case["gpus"].keys() - case["skipped"].keys():
                    _require_gpus(case, name, repeat.stacks[name], gpus)
                # Whether a command may touch this host's files is for its user to say, and not for the folder.
                case |= {"protected": protected} if "protected" in case else {}
        return [self._measure(repeat, results, allow_busy, progress) for repeat in self._repeats]

    def beside(self, runs: Sequence[Run]) -> Summary:
        summary = summarise(runs)
        summary.published = twins(self._published, summary)
        return summary

    def _repeat(self, run: Run) -> Repeat:
        if is_fleet(run.manifest):
            raise UsageError(f"{run.id} is a fleet check of particular machines; choose other runs with --run.")
        for name, stored in run.manifest["scenarios"].items():
            code = run.folder / "scenarios" / checksums.require_inside(name, run.folder)
            scenario = Scenario.model_validate(self._restorer.scenario(stored, COPIED))
            for reference in (*references(scenario.workload).values(), *references(scenario.check).values()):
                file = checksums.require_inside(reference.rpartition(":")[0].removeprefix("./"), run.folder)
                if not (code / file).is_file():
                    raise UsageError(f"{code / file} is the code of {name}, and is not in the folder.")
            if scenario.name != name:
                raise UsageError(f"{run.folder} calls one scenario both {name!r} and {scenario.name!r}.")
        stacks, notes = self._restorer.stacks(run)
        for stored in run.manifest["scenarios"].values():
            if stored.get("command"):
                expand(stored["command"], {})  # asks now for any secret that it needs
        cases = [self._restorer.case(case) for case in run.manifest["cases"]]
        files = {name: content for name, content in read_contents(run) if name.startswith("scenarios/")}
        settings = {name: self._restorer.settings(name, files[name]) for name in settings_of(run) if name in files}
        links = self._links(run, files, notes)
        # A container must see where the links lead.
        stacks = {n: s.model_copy(update={"mounts": (*s.mounts, *map(str, links.values()))}) for n, s in stacks.items()}
        notes += [f"Private text was taken out of {path}." for path in run.manifest.get("redacted", [])]
        commands = [each.get("command") for each in run.manifest["scenarios"].values()]
        if WITHHELD in str([cases, commands, settings]):
            notes.append(f"Where a secret was, the code receives the text {WITHHELD}.")
        return Repeat(run, stacks, cases, notes, files | settings, links)

    def _links(self, run: Run, files: Iterable[str], notes: list[str]) -> dict[str, Path]:
        """A missing one is no error, since a script may name what it never reads."""
        links = {}
        named = {(c["scenario"], n): data for c in run.manifest["cases"] for n, data in c.get("unkept", {}).items()}
        taken = [*files, *(f"scenarios/{scenario}/{name}" for scenario, name in named)]
        for (scenario, name), data in named.items():
            place = checksums.require_inside(f"scenarios/{scenario}/{name}", run.folder)
            what = f"{name} ({data['bytes']:,} bytes, checksum {data['sha256'][:12]})" if data else f"the folder {name}"
            if sum(f"{other}/".startswith(f"{place}/") for other in taken) > 1:  # one would be made in your own folder
                raise UsageError(f"{run.folder} lists {name} as not published, and something else in its place.")
            if found := self._restorer.unpublished(name, data):
                links[place] = found = found.resolve()
                notes.append(f"{found} stands for {what}{'' if data else ', which has no checksum'}.")
            else:
                notes.append(f"{scenario} names {what}, which is not published. If it reads that, pass --data PATH.")
        return links

    def _measure(self, repeat: Repeat, results: Path, allow_busy: bool, progress: RunProgress) -> Run:
        published, workshop = repeat.run.manifest, Workshop(self._runtime, progress.say)
        for name, environment in published["environments"].items():
            native = not self._runtime and environment["runtime"] == "native" and repeat.stacks[name].kind == "locked"
            workshop.environment(name, repeat.stacks[name], "native" if native else None)
        guarded = {name for case in repeat.cases if case.get("protected") for name in case["frameworks"]}
        if any(workshop.environments[name].runtime == "native" for name in guarded):
            require_sandbox()
        files = dict(repeat.files)
        # The code runs from a copy, so that whatever it writes beside itself leaves the published folder as it is.
        with tempfile.TemporaryDirectory(prefix="cudabench-code-") as copy:
            for name, content in files.items():
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copy, name).write_bytes(content)
            for name, target in repeat.links.items():
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copy, name).symlink_to(target)
            scenarios = {
                name: self._restorer.scenario(stored, Path(copy, "scenarios", name))
                for name, stored in published["scenarios"].items()
            }
            codes = {n: snapshot.digest(scenario_files(Scenario.model_validate(s))[0]) for n, s in scenarios.items()}
            stacks = repeat.stacks.items()
            files |= {f"stacks/{name}.lock": stack.lock_text.encode() for name, stack in stacks if stack.lock_text}
            manifest = {
                "label": None,
                "reproduces": repeat.run.id,
                "settings": published["settings"] | {"allow_busy": allow_busy},
                "scenarios": scenarios,
                "stacks": {name: each.model_dump(mode="json") | {"env": storable(each.env)} for name, each in stacks},
                "environments": workshop.described(),
                "cases": [case | {"code": codes[case["scenario"]]} for case in repeat.cases],
            }
            manifest["settings"] |= {"budget": self._budget} if self._budget else {}
            for name in files:
                checksums.require_inside(name, repeat.run.folder)
            return measuring.carry_out(manifest, files, results, inventory(), workshop, progress)


def _require_gpus(case: dict[str, Any], name: str, stack: Stack, gpus: Inventory) -> None:
    """Before anything is built."""
    if not (count := case["gpus"][name]):
        return
    gpus.require_usable()
    if count > len(gpus.gpus):
        measured = f"{title(case)} was measured on {count} GPU{'s' * (count > 1)}"
        raise HostError(f"gpu-not-visible: {measured}, and this host has {len(gpus.gpus) or 'none'}.")
    if stack.accelerator == "cuda" and not case["expect"]:
        fit = check_stack(stack, gpus.driver, [gpu.capability for gpu in gpus.gpus])
        if fit.state == "bad":
            raise HostError(f"{fit.cause}: {name} cannot run here. {fit.reason} Pass --stack {name}=STACK.")


def _chosen(runs: list[Run], names: Sequence[str]) -> list[Run]:
    known = {name for run in runs for name in (run.id, run.manifest["label"]) if name}
    for name in set(names) - known:
        raise UsageError(f"--run {name}: no published run has that id or label. {suggest(name, known)}")
    if not runs:
        raise UsageError(f"{checksums.LIST} lists no run.")
    return [run for run in runs if not names or {run.id, run.manifest["label"]} & set(names)]
