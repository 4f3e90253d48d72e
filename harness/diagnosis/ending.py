"""Reading the end of a log: its exceptions, the stack dump of a hang or crash, and where training last advanced."""

import re
from pathlib import PurePosixPath

from harness.diagnosis.rulebook import prefixed, rulebook
from harness.diagnosis.scan import WIDTH, printable

_FRAME = re.compile(r'File "([^"]+)", line \d+')
_DUMP = re.compile(r"Fatal Python error|Timeout \(\d+:")
_THREAD = re.compile(r"(Current thread|Thread|Stack) .*\(most recent call first\)")
_RANK = re.compile(r"\[(rank|default|\d+,)\d+\]|^\d+: ")
_LIBRARY = re.compile(r"(site|dist)-packages|/lib/python\d|^<")
_MID_SENTENCE = re.compile(r" [a-z]+,?$")
WRAPPED_LINES = 4
MOST_REPORTS = 20
STEPS_TO_SURVIVE = 3  # other ranks may log a step or two after one has failed


class Ending:
    def __init__(self, text: bytes) -> None:
        book = rulebook()
        self._prefix = re.compile(book.prefix)
        lines = (printable(raw[: 2 * WIDTH]) for raw in text.split(b"\n"))
        self.lines = [line for line in lines if line and not self._prefix.fullmatch(f"{line} ")]
        raised = self._where(book.exception)
        echoes = re.compile("|".join(book.echoes))
        self._exceptions = [index for index in raised if not echoes.search(self.lines[index])]
        self._steps = steps = self._where(book.progress)
        self._recent = steps[-STEPS_TO_SURVIVE] if len(steps) >= STEPS_TO_SURVIVE else 0
        others = [index for index in self._where("|".join(book.failure)) if index >= self._recent]
        self._signs = raised or others
        self._breaks = sorted(raised + others)

    def since_last_step(self) -> bytes | None:
        return "\n".join(self.lines[self._steps[-1] :]).encode() if self._steps else None

    def since_progress(self) -> bytes | None:
        """What followed the last few training steps, if the program raised an exception of its own after them."""
        if self._recent and self._exceptions and self._exceptions[-1] > self._recent:
            return "\n".join(self.lines[self._recent :]).encode()
        return None

    def exception(self) -> str | None:
        index = self._final()
        return None if index is None else self.lines[index]

    def message(self) -> bytes:
        """The final exception with the lines after it, as one line: terminals and loggers wrap long messages."""
        index = self._final()
        if index is None:
            return b""
        end = next((later for later in self._breaks if later > index), len(self.lines))
        return " ".join(
            [self.lines[index], *map(self._bare, self.lines[index + 1 : end][: WRAPPED_LINES - 1])]
        ).encode()

    def reports(self) -> list[str]:
        """The lines that report the failure, the final exception first."""
        final = self._final()
        signs = [index for index in reversed(self._signs) if index >= self._recent or index == final]
        if final is not None:
            # What another rank raises afterwards is a consequence.
            signs = [index for index in signs if index <= final]
        return [self._report(index) for index in signs[:MOST_REPORTS]]

    def last_words(self, patterns: tuple[str, ...], count: int) -> list[str]:
        """Those of the last `count` lines that match, if they are no asides and no training step follows them."""
        wanted, aside = re.compile("|".join(patterns)), re.compile("|".join(rulebook().asides))
        start = max(len(self.lines) - count, self._steps[-1] + 1 if self._steps else 0)
        reports = [(self._report(index), self._opening(index)) for index in range(start, len(self.lines))]
        return [report for report, opening in reports if wanted.search(report) and not aside.search(opening + report)]

    def failure(self) -> list[str]:
        """The final exception after the program's own line that raised it, or else the last sign of failure."""
        index = self._final()
        if index is None:
            return self.stack() or [self.lines[sign] for sign in self._signs[-1:]]
        frames = []
        rank = _RANK.search(self.lines[index])
        for line in reversed(self.lines[:index]):
            if rank and rank[0] not in line:
                continue
            if "Traceback (most recent call last)" in line:
                break
            frames.append(line)
        return [*_own(frames)[:1], self.lines[index]]

    def stack(self) -> list[str]:
        """From faulthandler's dump: its heading, the innermost frame, and the workload's own line."""
        threads = self._where(_THREAD.pattern)
        stacks = [self.lines[start:end] for start, end in zip(threads, [*threads[1:], None], strict=False)]
        # A crash marks its thread as current. In a hang, the main thread comes last.
        stacks.reverse()
        stacks.sort(key=lambda lines: "Current thread" not in lines[0])
        heading = [self.lines[index] for index in self._where(_DUMP.pattern)[-1:]]
        if not stacks:
            return heading
        chosen = next(filter(_own, stacks), stacks[0])
        innermost = [line for line in chosen if _FRAME.search(line)][:1]
        return list(dict.fromkeys(heading + innermost + _own(chosen)[:1]))

    def _final(self) -> int | None:
        """The last exception of the first rank to raise one."""
        recent = [index for index in self._exceptions if index >= self._recent] or self._exceptions
        ranks = [(rank[0], index) for index in recent if (rank := _RANK.search(self.lines[index]))]
        if ranks:
            return max(index for rank, index in ranks if rank == ranks[0][0])
        return recent[-1] if recent else None

    def _report(self, index: int) -> str:
        """A line, with the next if that goes on with its sentence."""
        line, following = self.lines[index], "".join(map(self._bare, self.lines[index + 1 : index + 2]))
        goes_on = (line.endswith(":") and index + 1 not in self._breaks) or self._wraps(index)
        return f"{line} {following}".rstrip() if goes_on else line

    def _opening(self, index: int) -> str:
        """The earlier lines of the sentence that this line goes on with."""
        first = index
        while first > max(0, index - WRAPPED_LINES) and self._wraps(first - 1):
            first -= 1
        return "".join(f"{line} " for line in self.lines[first:index])

    def _wraps(self, index: int) -> bool:
        lower = any(self._bare(line)[:1].islower() for line in self.lines[index + 1 : index + 2])
        return lower and bool(_MID_SENTENCE.search(self.lines[index])) and index + 1 not in self._breaks

    def _bare(self, line: str) -> str:
        return self._prefix.sub("", line, count=1).strip()

    def _where(self, pattern: str) -> list[int]:
        search = re.compile(prefixed(pattern)).search
        return [index for index, line in enumerate(self.lines) if search(line)]


def _own(lines: list[str]) -> list[str]:
    """The frames that are neither a library's nor the harness's."""
    return [
        line
        for line in lines
        if (frame := _FRAME.search(line))
        and not _LIBRARY.search(frame[1])
        and "agent" not in PurePosixPath(frame[1]).parts[:-1]
    ]
