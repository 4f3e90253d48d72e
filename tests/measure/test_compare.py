"""Comparisons with real processes. Their statistics are tested on simulated ones, in tests/analysis."""

import ctypes.util
import os
import statistics
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.project import SLEEPER
from tests.services import unavailable

QUICK = ["--budget", "10s", "--precision", "5%", "--margin", "10%"]


def test_each_candidate_gets_its_verdict_and_the_gate_trips(project):
    project.scenario(SLEEPER + "    assert not os.environ.get('BROKEN')\n")
    project.stack("slow", FACTOR="1.6")
    project.stack("wrong", SCALE="1.01")
    project.stack("broken", BROKEN="1")
    stacks = [word for name in ("host", "slow.yaml", "host", "wrong.yaml", "broken.yaml") for word in ("--stack", name)]
    files = ["--junit", "out/junit.xml", "--summary", "out/summary.md", "--fail-on", "slower,numerics"]
    slow, control, wrong, broken = project.json("run", "mine.yaml", *stacks, *QUICK, *files, code=1)["comparisons"]
    assert (slow["verdict"], slow["numerics"], slow["interleaved"]) == ("slower", "agree", True)
    assert slow["low"] < slow["ratio"] < slow["high"] and slow["ratio"] == pytest.approx(1.58, abs=0.15)
    assert [each["name"] for each in slow["differences"]] == ["FACTOR"] and slow["noise"] > 0
    assert control["control"] and control["verdict"] in ("same", "inconclusive") and control["candidate"] == "host-2"
    assert wrong["numerics"] == "differ"
    assert (broken["verdict"], broken["ratio"]) == ("broken", None)
    failed = ElementTree.parse(project.folder / "out/junit.xml").findall(".//testcase[failure]")
    assert {each.get("name") for each in failed} == {
        "broken",
        *(f"{n} against host" for n in ("slow", "wrong", "broken")),
    }
    assert (project.folder / "out/summary.md").read_text().startswith("**slow is ")


def test_only_one_worker_runs_at_a_time_and_a_pause_is_no_timeout(project):
    code = """
        import fcntl, time
        def steps():
            lock = open("lock", "w")
            while True:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                time.sleep(0.003)
                fcntl.flock(lock, fcntl.LOCK_UN)
                yield
    """
    project.scenario(code, "timeout: 1")
    found = project.json("run", "mine.yaml", "--stack", "host", "--stack", "host", *QUICK)
    assert found["comparisons"][0]["basis"] == "short" and found["comparisons"][0]["numerics"] is None
    orders = {tuple(visit["by"]) for visit in project.events("turns")}
    assert orders == {("host", "host-2"), ("host-2", "host")}


def test_later_teams_warm_up_only_until_the_first_had_settled(project):
    project.scenario("""
        import time
        def steps():
            for step in range(1, 10**9):
                time.sleep(0.06 if step == 5 else 0.001 if step < 14 else 0.02)
                yield {"loss": 1 / step}
    """)
    found = project.json("run", "mine.yaml", "--stack", "host", "--stack", "host", *QUICK)
    lengths = [len(worker["trace"]) for worker in project.events("worker") if worker["stack"] == "host"]
    assert lengths[:5] == [13, 13, 13, 5, 5]
    assert found["comparisons"][0]["numerics_detail"] == "loss over the first 13 steps"


def test_a_loader_that_prefetches_during_pauses_is_measured_at_its_real_speed(project):
    project.scenario("""
        import os, queue, threading, time
        def steps():
            batches = queue.Queue(8)
            def load():
                while True:
                    time.sleep(float(os.environ.get("LOAD", 0.01)))
                    batches.put(None)
            threading.Thread(target=load, daemon=True).start()
            while True:
                batches.get()
                time.sleep(0.004)
                yield
    """)
    project.stack("slow", LOAD="0.015")
    found = project.json("run", "mine.yaml", "--stack", "host", "--stack", "slow.yaml", *QUICK, "--budget", "25s")
    assert [row["step_ms"] for row in found["rows"]] == pytest.approx([10.2, 15.2], rel=0.1)
    assert (found["comparisons"][0]["verdict"], found["comparisons"][0]["basis"]) == ("slower", "long")


def test_a_checkpoint_that_got_slower_is_counted_at_its_real_rate(project):
    project.scenario("""
        import os, time
        def steps():
            for step in range(1, 10**9):
                time.sleep(0.001 + (step % 700 == 150) * float(os.environ.get("SAVE", 0.1)))
                yield
    """)
    project.stack("slow", SAVE="0.4")
    found = project.json("run", "mine.yaml", "--stack", "host", "--stack", "slow.yaml", *QUICK, "--budget", "12s")
    before, after = (row["step_ms"] for row in found["rows"])
    assert after - before == pytest.approx(300 / 700, rel=0.15) and found["comparisons"][0]["verdict"] == "slower"
    assert any("every 700 steps" in note for note in found["rows"][1]["notes"])


def test_slow_steps_get_only_the_processes_that_the_budget_can_use(project):
    project.scenario(more="params: {ms: 155}")
    found = project.cli("run", "mine.yaml", "--stack", "host", "--stack", "host", "--budget", "2s")
    assert "overrun the budget" in found.stderr
    assert len(project.events("worker")) == 6 and len(project.events("turns")) == 3


def test_a_row_says_when_other_work_took_its_processor(project):
    project.scenario("def steps():\n    while True:\n        yield sum(range(10**5))")
    project.enter = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    with subprocess.Popen([*project.enter, sys.executable, "-c", "while True: pass"], start_new_session=True) as rival:
        try:
            (row,) = project.json("run", "mine.yaml", "--budget", "1s")["rows"]
        finally:
            rival.kill()
    assert any(note.startswith("the host is busy") for note in row["notes"])


def test_openmp_threads_do_not_spin_on_into_the_rivals_turn(project):
    if not ctypes.util.find_library("gomp"):
        unavailable("libgomp is not installed")
    project.scenario("""
        import ctypes, time
        def steps():
            gomp, nothing = ctypes.CDLL("libgomp.so.1"), ctypes.CDLL(None).getpid
            while True:
                time.sleep(0.004)
                gomp.GOMP_parallel(nothing, None, 2, 0)
                yield
    """)
    project.cli("run", "mine.yaml", "--stack", "host", "--stack", "host", *QUICK)
    turns = [turn for visit in project.events("turns") if visit["kind"] == "short" for turn in visit["by"].values()]
    assert statistics.median(turn["paused_cpu"] for turn in turns) < 0.001


def test_resume_with_a_budget_adds_evidence(project):
    project.scenario("""
        import os, time
        def steps():
            factor = 1
            if "UNEVEN" in os.environ:  # no few of these processes agree enough for a verdict
                with open("started", "ab", buffering=0) as file:
                    file.write(b".")
                    factor = (0.6, 1.5, 0.8, 1.3, 1.0)[file.tell() % 5]
            while True:
                time.sleep(0.004 * factor)
                yield
    """)
    stacks = ["--stack", "host", "--stack", project.stack("uneven", UNEVEN="1")]
    found = project.json("run", "mine.yaml", *stacks, "--budget", "1s", "--fail-on", "inconclusive", code=1)
    (before,) = found["comparisons"]
    assert before["verdict"] == "inconclusive" and before["limit"]
    assert project.json("resume", "latest")["comparisons"] == [before]
    (after,) = project.json("resume", "latest", "--budget", "2s")["comparisons"]
    assert after["processes"] > before["processes"]


def test_a_planted_gradient_error_differs_in_a_real_framework(project):
    code = """
        import os, torch
        def check():
            torch.manual_seed(0)
            model = torch.nn.Sequential(torch.nn.Linear(40, 300), torch.nn.Tanh(), torch.nn.Linear(300, 1))
            model[0].weight.register_hook(lambda gradient: gradient * float(os.environ.get("ERROR", 1)))
            model(torch.randn(9, 40)).square().mean().backward()
            return {name: value.grad for name, value in model.named_parameters()}
        def steps():
            while True:
                yield
    """
    project.scenario(code, "check: mine.py:check")
    project.stack("wrong", "torch-cpu", ERROR="1.01")
    project.stack("plain", "torch-cpu", ATEN_CPU_CAPABILITY="default")
    stacks = ["--stack", "torch-cpu", "--stack", "wrong.yaml", "--stack", "plain.yaml", "--runtime", "native"]
    wrong, plain = project.json("run", "mine.yaml", *stacks, "--budget", "1s")["comparisons"]
    assert wrong["numerics"] == "differ" and wrong["numerics_detail"].startswith("0.weight differs by 9.9e-03")
    assert plain["numerics"] == "agree"


def test_two_ranks_take_their_turns_as_one_and_die_as_one(project):
    code = """
        import os, torch, torch.distributed as distributed
        def steps(dies):
            distributed.init_process_group("gloo")
            for step in range(10**9):
                total = torch.ones(1)
                distributed.all_reduce(total)
                if dies and step == 5 and distributed.get_rank() == 1:
                    raise MemoryError("rank 1 is out of memory")
                yield {"loss": total, "samples": 4}
    """
    project.scenario(code, "ranks: 2\nmatrix: {dies: [false, true]}")
    alive, dead = project.json("run", "mine.yaml", "--runtime", "native", "--gpus", "0", "--budget", "1s", code=1)[
        "rows"
    ]
    assert alive["loss"] == 2 and alive["samples_per_s"] == pytest.approx(8000 / alive["step_ms"])
    assert dead["cause"] == "host-out-of-memory"
    project.assert_nothing_left()
