"""Carry out the coordinator's orders, pausing the workload at step boundaries.

Turns are coroutines. Whoever runs the workload sends in each step's result; while the agent waits for the next
order it does not return, and so the workload stands still.
"""

import os
import sys
import threading
from time import perf_counter
from typing import Any, Generator, List, Optional, Tuple

from . import pools, values
from .channel import Channel, Message
from .device import Device
from .processes import cpu_seconds, descendants, queued_seconds

SPINNING = 0.001  # seconds of CPU time in a pause
Steps = Generator[None, Any, Message]


class Stepper:
    def __init__(self, channel: Channel, beat: float) -> None:
        self.channel = channel
        self.device = Device()
        self.children: List[int] = []
        self.done = 0
        self._times: List[float] = []
        self._beat = beat
        self._cpu = self._drain = self._loaded = 0.0
        self._spun = False

    def say_ended(self) -> None:
        self.channel.send({"ended": self.done + len(self._times)})

    def answer(self, reply: Message) -> Message:
        """Send a reply, pause, and return the next order."""
        self.channel.send(reply)
        self._cpu = cpu_seconds(self.children)
        order = self.channel.receive()
        if not order:
            os._exit(0)
        return order

    def turn(self, steps: int, lead: int = 0, marks: bool = False) -> Steps:
        """`lead` steps to get up to speed, then `steps` on the clock. With `marks`, each step is timed as well."""
        cpu_before, queued, began = cpu_seconds(self.children), queued_seconds(), perf_counter()
        paused_cpu = max(0.0, cpu_before - self._cpu) + self._loaded
        marks = marks and (self.device.synchronous or self.device.stream is not None)
        if lead and not marks:  # with no mark to start the clock at, it takes a drain
            yield from self._run(lead, False)
            lead = 0
        seconds, gaps, samples, result = yield from self._run(lead + steps, marks)
        counted = len(samples) == lead + steps and all(count is not None for count in samples)
        reply: Message = {
            "seconds": seconds - sum(gaps[:lead]) if gaps else seconds * steps / (lead + steps),
            "marks": gaps and [round(gap * 1e6, 1) for gap in gaps],
            "samples": float(sum(samples[lead:])) if counted else None,
            "values": values.scalars(result),
            "drain": self._drain,
            "queued": round((queued_seconds() - queued) / (perf_counter() - began), 3),
            "cpu": max(0.0, cpu_seconds(self.children) - cpu_before),
            "paused_cpu": paused_cpu,
        }
        self._spun, self._loaded = pools.wait(self.children) if self._spun or paused_cpu > SPINNING else (False, 0.0)
        reply["spun"] = self._spun
        return reply

    def trace(self, steps: int) -> Steps:
        """Warm-up steps, one at a time. Each result is read at once, since a CUDA graph overwrites its tensors."""
        results, times = [], []
        for _ in range(steps):
            start = perf_counter()
            results.append(values.scalars((yield)))
            self.device.drain()
            times.append(perf_counter() - start)
            self.done += 1
            self.channel.send({"beat": True})
        self.survey()
        # tf.data prefetches on threads that Python does not list.
        background = self.children or threading.active_count() > 1 or "tensorflow" in sys.modules
        return {"trace": results, "times": times, "background": bool(background)}

    def survey(self) -> None:
        self.device.drain()
        self.children = descendants()

    def _run(
        self, steps: int, marks: bool
    ) -> Generator[None, Any, Tuple[float, Optional[List[float]], List[Any], Any]]:
        device, cuda, stream = self.device, self.device.cuda, self.device.stream
        events = cuda.events(steps + 1) if marks and cuda and stream is not None else []
        record: Any = cuda and cuda.record
        times = self._times
        samples = []
        start = perf_counter()
        beat = start + self._beat
        if events:
            record(events[0], stream)
        for step in range(1, steps + 1):
            result = yield
            if events:
                record(events[step], stream)
            now = perf_counter()
            times.append(now)
            if isinstance(result, dict):
                samples.append(result.get("samples"))
            if now > beat:
                self.channel.send({"beat": True})
                beat = now + self._beat
        device.drain()
        seconds = perf_counter() - start
        self._drain = start + seconds - times[-1]
        self.done, self._times = self.done + steps, []

        gaps: Optional[List[float]] = None
        if cuda and events:
            gaps = cuda.gaps(events)
        elif marks and device.synchronous:
            gaps = [end - begin for begin, end in zip([start, *times], times)]
        # Events that do not add up to the turn were on a stream that the work does not use.
        complete = gaps is not None and abs(sum(gaps) - seconds) < 0.1 * seconds + 2e-4
        return seconds, gaps if complete else None, samples, result
