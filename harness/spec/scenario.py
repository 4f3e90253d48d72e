"""Finding a scenario file and loading it."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from harness import paths
from harness.errors import UsageError
from harness.spec.command import conceal, words
from harness.spec.document import Document
from harness.spec.format import ScenarioFile
from harness.spec.model import validate
from harness.spec.names import suggest
from harness.spec.program import require_runnable
from harness.spec.review import review
from harness.spec.signature import refuse_notebook

MAIN_FILE = "scenario.yaml"
_MAIN_FILES = (MAIN_FILE, "scenario.yml")


class Scenario(ScenarioFile):
    name: str
    file: Path
    folder: Path

    @staticmethod
    def value(setting: Any, params: Mapping[str, Any]) -> Any:
        """Resolve a setting that is a literal, a parameter's name, or one of those for each params["framework"]."""
        if isinstance(setting, Mapping) and "framework" in params:
            setting = setting.get(params["framework"])
        return params.get(setting, setting) if isinstance(setting, str) else setting

    def split_values(self, params: Mapping[str, Any]) -> dict[str, Any] | None:
        """How batches are shared among replicas; None where the scenario, or this framework, does not say."""
        values = {key: self.value(setting, params) for key, setting in self.split or () if key != "empty"}
        return values if values.get("strategy") else None


def built_ins() -> dict[str, Path]:
    return {_name(file): file for file in sorted(paths.SCENARIOS.glob("*/*.yaml"))}


def expand_names(names: Iterable[str]) -> list[str]:
    """Replace `all` with the built-in models and `reports` with the other built-ins, and drop repeats."""
    shipped = built_ins()
    groups = {
        "all": [name for name, file in shipped.items() if file.name == MAIN_FILE],
        "reports": [name for name, file in shipped.items() if file.name != MAIN_FILE],
    }
    return list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))


def load_scenario(name_or_path: str) -> Scenario:
    file = _find(name_or_path)
    document = Document.read(file)
    for key in ("description", "data"):
        document.keep_text((key,))
    review(validate(ScenarioFile, document), document, file.parent)
    return Scenario(**document.get(()), name=_name(file), file=file, folder=file.parent)


def command_scenario(command: Sequence[str], save: Path | None = None) -> Scenario:
    """The scenario for a command typed in the current folder, written to `save` if that is given."""
    text, folder = shlex.join(command), Path.cwd()
    require_runnable(words(text), folder)
    script = next((word for word in command if word.endswith((".py", ".sh"))), command[0])
    file = folder / (save or f"{Path(script).stem}.yaml")
    scenario = Scenario(command=text, name=_name(file), file=file, folder=folder)
    if save:
        if Path(os.path.abspath(file)).parent != folder:
            raise UsageError(f"--save {save}: a command runs from its scenario's folder, so name a file in this one.")
        try:
            with file.open("x", encoding="utf-8") as opened:
                opened.write(command_text(scenario))
        except OSError as error:
            raise UsageError(f"--save {save}: {error.strerror}.") from None
    return scenario


def command_text(scenario: Scenario) -> str:
    """A command's scenario as a file, without its secrets."""
    stated = scenario.model_dump(mode="json", exclude_defaults=True, exclude={"name", "file", "folder"})
    stated["command"] = conceal(stated["command"])[0]
    return yaml.safe_dump(stated, allow_unicode=True, sort_keys=False, width=10**6)


def looks_like_a_command(text: str) -> bool:
    launched = re.fullmatch(r"(python[\d.]*|torchrun)( .*)?", text) and not os.path.exists(text)
    return bool(launched) or text.endswith((".py", ".sh"))


def _name(file: Path) -> str:
    return file.parent.name if file.name.lower() in _MAIN_FILES else file.stem


def _find(text: str) -> Path:
    shipped = built_ins()
    if text in shipped:
        return shipped[text]
    refuse_notebook(text)
    if looks_like_a_command(text):
        raise UsageError(f"{text} is no scenario. To measure a command, put it after --, as in: run -- python train.py")
    path = Path(os.path.abspath(os.path.expanduser(text)))
    if found := [file for file in (path, *(path / name for name in _MAIN_FILES)) if os.path.isfile(file)]:
        if found[1:]:
            raise UsageError(f"{text} holds both {' and '.join(_MAIN_FILES)}; name one of them.")
        return found[0]
    if os.path.isdir(path):
        raise UsageError(f"{text} holds no {MAIN_FILE}; name the scenario's YAML file.")
    nearby = [os.path.join(os.path.dirname(text), file.name) for file in path.parent.glob("*.y*ml*")]
    offered = [name for name in nearby if name.startswith(f"{text}.")] or [*shipped, *nearby]
    raise UsageError(f"{text!r} is neither a built-in scenario nor a file. {suggest(text, offered)}")
