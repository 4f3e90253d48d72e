import numpy as np
import pytest

from harness.analysis.numerics import compare_arrays, compare_traces, sketch

RNG = np.random.default_rng(0)
ARRAYS = {"loss": np.array([5.8]), "big": RNG.normal(0, 1e-2, 200_000), "small": RNG.normal(0, 1e-4, 300)}


def stored(**changed):
    return {name: sketch(array) | {"shape": [len(array)]} for name, array in (ARRAYS | changed).items()}


@pytest.mark.parametrize(
    ("changed", "arithmetic", "verdict"),
    [
        ({"small": ARRAYS["small"] * 1.01}, "tf32", "differ"),
        ({"big": ARRAYS["big"] * RNG.normal(1, 5e-4, 200_000)}, "tf32", "agree"),
        ({"big": ARRAYS["big"] * RNG.normal(1, 5e-4, 200_000)}, "float32", "differ"),
        ({"big": ARRAYS["big"] + (np.arange(200_000) == 12345)}, "tf32", "differ"),
        ({"big": ARRAYS["big"][::-1]}, "bfloat16", "differ"),
        ({"small": ARRAYS["small"] * 0}, "tf32", "differ"),
        ({"loss": np.array([np.nan])}, "tf32", "differ"),
        ({"small": ARRAYS["small"][:-1]}, "tf32", "differ"),
    ],
)
def test_arrays(changed, arithmetic, verdict):
    assert compare_arrays(stored(), stored(**changed), arithmetic).verdict == verdict


def test_a_gradient_that_is_only_rounding_error_is_not_compared():
    sides = [stored(bias=np.array([value])) for value in (1e-9, -3e-9)]
    assert compare_arrays(*sides, "float32").verdict == "agree"


def traces(scale=1.0, noise=0.0, **others):
    return [[{"loss": scale * RNG.normal(1, noise) / step, **others} for step in range(1, 13)] for _ in range(5)]


def test_processes_with_short_traces_hide_no_later_step():
    late = [[*trace[:-1], {"loss": 99}] for trace in traces()]
    brief = [trace[:2] for trace in traces()]
    assert compare_traces(traces() + brief, late + brief, 1e-4).verdict == "differ"


def test_traces_are_judged_against_the_spread_of_identical_processes():
    assert compare_traces(traces(), traces(1.01), 1e-4).verdict == "differ"
    assert compare_traces(traces(noise=3e-4), traces(1.0003, 3e-4), 1e-4).verdict == "agree"
    assert compare_traces(traces(noise=0.1), traces(noise=0.1), 1e-4).verdict is None
    assert compare_traces(traces(noise=0.1, rate=1), traces(noise=0.1, rate=1), 1e-4).verdict is None
    assert compare_traces([[{"samples": 8}]] * 3, [[{"samples": 8}]] * 3, 1e-4).verdict is None
