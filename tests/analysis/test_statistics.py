import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from harness.analysis.estimate import Estimate, ratio_of_means, ratio_of_totals
from harness.analysis.record import Settings
from harness.analysis.verdict import decide
from harness.measure.turns import head_start

seeded = settings(derandomize=True, deadline=None, max_examples=200)
times = st.floats(1e-6, 1e3)


@seeded
@given(st.lists(st.tuples(times, times), min_size=4, max_size=40), st.floats(0.01, 100))
def test_swapping_sides_inverts_the_ratio_and_units_do_not_matter(pairs, scale):
    above, below = np.array(pairs).T
    labels = np.arange(len(pairs)) % 4, np.arange(len(pairs)) // 4
    forward, scaled = ratio_of_totals(above, below, *labels), ratio_of_totals(above * scale, below, *labels)
    assert forward.value * ratio_of_totals(below, above, *labels).value == pytest.approx(1)
    assert (scaled.value, scaled.error) == pytest.approx((forward.value * scale, forward.error), abs=1e-6)
    assert 1 <= forward.units <= 4 + 1e-9


def test_with_equal_shares_it_is_a_t_interval_over_processes():
    values = np.random.default_rng(0).normal(5, 0.1, 8)
    estimate = ratio_of_totals(np.repeat(values, 50), np.ones(400), np.repeat(range(8), 50), np.tile(range(50), 8))
    low, high = stats.t.interval(0.95, 7, values.mean(), stats.sem(values))
    assert estimate.half_width() == pytest.approx((high - low) / 2 / values.mean())


def test_two_samples_give_welchs_interval():
    rng = np.random.default_rng(1)
    after, before = rng.lognormal(0.1, 0.2, 9), rng.lognormal(0, 0.05, 4)
    expected = stats.ttest_ind(np.log(after), np.log(before), equal_var=False).confidence_interval()
    assert np.log(ratio_of_means(after, before).bounds()) == pytest.approx(expected, abs=1e-3)
    assert ratio_of_means([2], [1]).bounds() == (None, None)


@seeded
@given(st.floats(0.3, 3), st.floats(0, 0.2), st.integers(1, 30), st.integers(1, 50))
def test_a_verdict_follows_from_the_interval_shown(ratio, error, units, comparisons):
    estimate = Estimate(ratio, error, units - 1, units)
    found = decide(estimate, Settings(comparisons=comparisons))
    low, high = found.low or 0, found.high or math.inf
    beyond = abs(ratio - 1) > 0.02
    if beyond and (low > 1 or high < 1):
        assert found.verdict == ("slower" if ratio > 1 else "faster")
    else:
        assert found.verdict == ("same" if low >= 0.98 and high <= 1.02 else "inconclusive")
    assert found.half_width >= estimate.half_width()


@pytest.mark.parametrize("deviation", [0.001, 0.03, 0.045, 0.1])
@pytest.mark.parametrize("teams", [3, 5])
def test_an_interval_with_a_floor_covers_whether_the_truth_is_below_or_above_it(deviation, teams):
    draws = np.random.default_rng(2).lognormal(0, deviation, (1000, 2, teams))
    labels, floor = [range(teams)] * 2, 0.03 * math.sqrt(2 / teams)
    estimates = [replace(ratio_of_totals(*sides, *labels), floor=floor) for sides in draws]
    assert np.mean([abs(math.log(each.value)) <= each.half_width() for each in estimates]) >= 0.94
    assert min(each.half_width() for each in estimates) >= 1.959 * floor


def test_another_error_widens_an_interval_that_rests_on_its_floor():
    assert Estimate(1.0, 0.0, 99, floor=0.04).with_error(0.03).half_width() == pytest.approx(1.96 * 0.05, rel=1e-3)


def test_four_steady_pairs_of_whole_processes_show_a_tenth():
    assert decide(Estimate(1.1, 0.001, 3, 4, floor=0.03 * math.sqrt(2 / 4)), Settings()).verdict == "slower"


def test_more_rows_need_more_evidence_for_an_alarm():
    estimate = Estimate(1.04, 0.01, 9, 10)
    assert [decide(estimate, Settings(comparisons=rows)).verdict for rows in (1, 20)] == ["slower", "inconclusive"]


def test_an_early_exit_is_reported_with_a_doubled_interval():
    estimate = Estimate(2.0, 0.005, 2, 3)
    found = decide(estimate, Settings())
    assert found.settled and found.half_width == 2 * estimate.half_width()
    assert not decide(Estimate(1.0, 0.002, 2, 3), Settings()).settled


def test_a_head_start_is_the_length_of_the_fast_stretch():
    assert 18 <= head_start([15] * 20 + [20] * 80) <= 20
    assert head_start([26, 22] + [20] * 98) == 0
    assert head_start([48e3] * 7 + [60e3] * 50) == 7
