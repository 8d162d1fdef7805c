"""Point estimates against SciPy, and the intervals' coverage by simulation."""

import pickle

import numpy as np
import pytest
from scipy import stats

import cloudhop
from cloudhop.evaluation.assembly import Assembly
from cloudhop.evaluation.protocol import Protocol
from helpers import random_mlp

REFERENCE = {
    "mean": np.mean,
    "iqm": lambda x: stats.trim_mean(x, 0.25, axis=None),
    "median": np.median,
}
TRIALS = 600


def comparison_of(**heights):
    """A comparison that holds the given tables of runs × levels."""
    count = next(iter(heights.values())).shape[1]
    entries = [
        {"name": name, "listed": True, "runs": [{"source": name}] * len(table)}
        for name, table in heights.items()
    ]
    assembly = Assembly(Protocol.of(None, {}, "test", count, 0), entries, regret=False)
    for episodes, row in zip(assembly.rows, np.concatenate([*heights.values()]), strict=True):
        episodes["height"] = row
    return assembly.finish({}, deterministic=True)


def assert_covers(intervals, truth):
    """At 95% ± 3 standard errors of the simulation, and not so wide that it says nothing."""
    assert 0.923 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.992


@pytest.mark.parametrize("count", [1, 2, 7, 1001])
def test_point_estimates_equal_scipys(count):
    result = cloudhop.evaluate(["greedy", "random", "random"], count)
    heights = result.episodes["height"]
    assert [result.mean, result.iqm, result.median] == pytest.approx(
        [f(heights) for f in REFERENCE.values()]
    )
    assert result.outcomes[cloudhop.Outcome.FELL] == np.mean(result.episodes["outcome"] == 1)
    assert result.relative_to_expert == pytest.approx(
        result.mean / cloudhop.evaluate("expert", count).mean
    )


@pytest.mark.parametrize("statistic", REFERENCE)
def test_intervals_are_near_scipys_bootstrap(statistic):
    result = cloudhop.evaluate("greedy", 3000)
    theirs = stats.bootstrap(
        [result.episodes["height"]],
        REFERENCE[statistic],
        vectorized=False,
        n_resamples=3000,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert result.interval(statistic) == pytest.approx(theirs, abs=0.1 * (theirs.high - theirs.low))
    assert result.interval(statistic, 0.5).high < result.interval(statistic).high


@pytest.fixture(scope="module")
def real_heights():
    """Of two players on the same levels: one set skewed, and one piled up under the time limit."""
    table = cloudhop.compare(["random", "greedy", "ppo"], 20_000)
    return {name: result.heights for name, result in table.items()}


@pytest.mark.parametrize("statistic", REFERENCE)
@pytest.mark.parametrize(("name", "count"), [("random", 200), ("greedy", 50), ("greedy", 2500)])
def test_coverage_over_levels(real_heights, name, count, statistic):
    population, random = real_heights[name], np.random.default_rng(1)
    samples = (random.choice(population[0], (1, count)) for _ in range(TRIALS))
    assert_covers(
        [comparison_of(a=sample)["a"].interval(statistic) for sample in samples],
        REFERENCE[statistic](population),
    )


def test_coverage_of_paired_statistics(real_heights):
    first, second, random = real_heights["ppo"], real_heights["greedy"], np.random.default_rng(2)
    picks = (random.integers(first.size, size=200) for _ in range(TRIALS))
    tables = [comparison_of(a=first[:, levels], b=second[:, levels]) for levels in picks]
    assert_covers([table.difference("a", "b") for table in tables], (first - second).mean())
    assert_covers(
        [table.difference("a", "b", "iqm") for table in tables],
        REFERENCE["iqm"](first) - REFERENCE["iqm"](second),
    )
    assert_covers(
        [table.probability_of_improvement("a", "b") for table in tables],
        np.mean((first > second) + (first == second) / 2),
    )


@pytest.mark.parametrize("runs", [3, 10])
def test_coverage_over_training_runs(runs):
    random = np.random.default_rng(3)

    def table():
        levels = random.normal(1000, 100, 300)
        return comparison_of(
            **{
                name: levels + random.normal(0, 60, (runs, 1)) + random.normal(0, 150, (runs, 300))
                for name in "ab"
            }
        )

    tables = [table() for _ in range(TRIALS)]
    for statistic in REFERENCE:
        assert_covers([table["a"].interval(statistic) for table in tables], 1000)
    assert_covers([table.difference("a", "b") for table in tables], 0)
    assert_covers([table.probability_of_improvement("a", "b") for table in tables], 0.5)
    assert tables[0].difference("a", "b").covers == "runs and levels"


def test_pairing_cancels_the_levels_own_variation():
    levels = np.random.default_rng(0).normal(1000, 300, (1, 500))
    table = comparison_of(a=levels + 5, b=levels)
    assert table.difference("a", "b") == pytest.approx((5, 5), abs=1e-3)
    assert table.probability_of_improvement("a", "b").estimate == 1
    assert table.probability_of_improvement("b", "b").estimate == 0.5


def test_tables_print_convert_and_pickle():
    table = cloudhop.compare({"<b>\x1b[2J": [random_mlp(0), random_mlp(1)], "expert": "expert"}, 30)
    text, page = repr(table), table._repr_html_()
    assert f"{table['expert'].mean:.1f}" in text
    assert "runs and levels" in text
    assert "\x1b" not in text
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    assert table.to_pandas().loc["expert", "iqm"] == table["expert"].iqm
    assert (
        table["expert"].to_pandas()["height"].tolist()
        == table["expert"].episodes["height"].tolist()
    )
    assert repr(pickle.loads(pickle.dumps(table))) == text
    assert pickle.loads(pickle.dumps(table["expert"].interval())).covers == "levels"
