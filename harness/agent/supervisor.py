"""The parent of every job. It reports how the job ended, and leaves none of its processes behind.

It holds a connection to the harness. When that closes, for whatever reason, all descendants are killed: a job
stuck in a kernel call or holding the interpreter's lock could not do that for itself.
"""

import contextlib
import ctypes
import os
import select
import signal
import sys
import time
from typing import Optional, Sequence

from .channel import Channel, Message
from .processes import counter, descendants, memory_bytes

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


def main(folder: str, memory_limit: str, *command: str) -> None:
    os.dup2(1, 2)  # an engine copies the two streams apart, which can put a traceback before earlier output
    lifeline = Channel(folder, "lifeline")
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans come to us, even those in a session of their own
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    kills_before = counter("/proc/vmstat", "oom_kill")
    child = _spawn(libc, command)
    try:
        ending = _watch(child, lifeline, wake, int(memory_limit))
        ended = time.monotonic()
    finally:
        _kill_descendants()
    if ending:
        if ending.get("signal") == signal.SIGKILL and counter("/proc/vmstat", "oom_kill") > kills_before:
            ending["oom_killed"] = True
        with contextlib.suppress(OSError):
            lifeline.send(dict(ending, at=ended))
    os._exit(0)


def _spawn(libc: ctypes.CDLL, command: Sequence[str]) -> int:
    child = os.fork()
    if child:
        return child
    try:
        libc.prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("900")  # when the host runs out of memory, the kernel should take ours before anyone else's
        with contextlib.suppress(KeyError, OSError):  # an engine's containers inherit no affinity from the harness
            os.sched_setaffinity(0, map(int, os.environ["CUDABENCH_CPUS"].split(",")))
        os.execvp(command[0], list(command))
    except OSError as error:
        print("{}: {}".format(command[0], error), file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _watch(child: int, lifeline: Channel, wake: int, memory_limit: int) -> Optional[Message]:
    while True:
        ready = select.select([lifeline.socket.fileno(), wake], [], [], 0.1 if memory_limit else None)[0]
        if wake in ready and set(os.read(wake, 4096)) - {signal.SIGCHLD}:
            return {"signal": int(signal.SIGTERM)}
        if lifeline.socket.fileno() in ready:
            order = lifeline.receive()
            if not order:
                return None
            for pid in set(order["pids"]) & set(descendants()):
                with contextlib.suppress(OSError):
                    os.kill(pid, order["signal"])
        if memory_limit and sum(memory_bytes(pid, "RssAnon") for pid in descendants()) > memory_limit:
            return {"signal": int(signal.SIGKILL), "oom_killed": True}
        for pid, status in iter(lambda: os.waitpid(-1, os.WNOHANG), (0, 0)):
            if pid == child:
                return {"signal": os.WTERMSIG(status)} if os.WIFSIGNALED(status) else {"code": os.WEXITSTATUS(status)}


def _kill_descendants() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in descendants():
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
