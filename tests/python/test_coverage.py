"""Each 95% interval covers the truth in at least 93% of simulated evaluations."""

import numpy as np
import pytest
from scipy import stats

import cloudhop
from made_up import comparison_of

TRIALS = 400


def iqm(values):
    return stats.trim_mean(values, 0.25, axis=None)


def figures(heights):
    return {"mean": heights.mean(), "iqm": iqm(heights), "median": np.median(heights)}


def km_per_death(heights):
    return heights.sum() / 1000 / (heights < 100).sum()


def chance_of_more(first, second):
    return stats.mannwhitneyu(first, second).statistic / len(first) / len(second)


def assert_covers(intervals, truth, widest=None):
    """`widest` is in widths of the interval that an oracle would give, who knew the spread."""
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93
    if widest:
        oracle = 2 * 1.96 * np.std([interval.estimate for interval in intervals])
        assert np.median([high - low for low, high in intervals]) < widest * oracle


@pytest.fixture(scope="module")
def populations():
    """Real heights, skewed or piled up under the time limit, and two kinds that mislead samples."""
    table, random = cloudhop.compare(["random", "greedy"], 10_000), np.random.default_rng(0)
    deaths, survivals = random.uniform(20, 100, 10_000), random.normal(1350, 30, 10_000)
    return {name: result.heights[0] for name, result in table.items()} | {
        "rare deaths": np.where(np.arange(10_000) < 100, deaths, survivals),
        "deaths near the quartile": np.where(np.arange(10_000) < 3000, deaths, survivals),
    }


@pytest.mark.parametrize(
    ("name", "count", "widest"),
    [
        ("random", 200, 1.5),
        ("greedy", 8, 2.5),
        ("greedy", 1000, 1.2),
        ("rare deaths", 100, 2),
        ("deaths near the quartile", 30, 2),
    ],
)
def test_over_levels(populations, name, count, widest):
    heights, random = populations[name], np.random.default_rng(1)
    results = [comparison_of(a=random.choice(heights, (1, count)))["a"] for _ in range(TRIALS)]
    for statistic, truth in figures(heights).items():
        assert_covers([result.interval(statistic) for result in results], truth, widest)
    assert_covers([result.interval("km_per_death") for result in results], km_per_death(heights))


@pytest.mark.parametrize(
    "names", [("greedy", "random"), ("rare deaths", "deaths near the quartile")]
)
def test_paired(populations, names):
    (first, second), random = (populations[name] for name in names), np.random.default_rng(2)
    picks = (random.integers(len(first), size=(1, 100)) for _ in range(TRIALS))
    tables = [comparison_of(a=first[levels], b=second[levels]) for levels in picks]
    for (statistic, a), b in zip(figures(first).items(), figures(second).values(), strict=True):
        assert_covers([table.difference("a", "b", statistic) for table in tables], a - b, 2)
    wins = np.mean((first > second) + (first == second) / 2)
    assert_covers([table.probability_of_improvement("a", "b") for table in tables], wins)


def test_over_maps_that_are_replayed():
    random = np.random.default_rng(3)

    def table():
        chances = np.tile(random.beta(0.4, 0.1, 20), 25)
        reached = random.random((2, 1, 500)) < np.array([chances, chances / 2])[:, None]
        return comparison_of(maps=20, a=200.0 * reached[0], b=200.0 * reached[1])

    tables = [table() for _ in range(TRIALS)]
    assert_covers([table["a"].interval("goal_rate") for table in tables], 0.8, 1.5)
    assert_covers([table.difference("a", "b", "goal_rate") for table in tables], 0.4)


SCORES = {
    "bell": lambda random, size: random.normal(900, 150, size),
    "flat": lambda random, size: random.uniform(500, 1300, size),
    "skewed": lambda random, size: 500 + 400 * random.lognormal(0, 0.4, size),
    "alike": lambda random, size: random.normal(900, 1, size),
}


@pytest.mark.parametrize(
    ("spread", "runs"),
    [("bell", 3), ("flat", 3), ("skewed", 3), ("skewed", 5), ("flat", 12), ("alike", 5)],
)
def test_over_training_runs(spread, runs):
    random = np.random.default_rng(4)

    def table():
        levels = random.normal(0, 30, 200)
        heights = (
            SCORES[spread](random, (2, runs, 1)) + levels + random.normal(0, 30, (2, runs, 200))
        )
        return comparison_of(a=heights[0] + 3, b=heights[1], single=900 + levels[None])

    tables, scores = [table() for _ in range(TRIALS)], SCORES[spread](random, 50_000)
    widest = None if spread == "alike" else 4 if runs == 3 else 2.5
    for statistic, truth in figures(scores).items():
        assert_covers([table["b"].interval(statistic) for table in tables], truth, widest)
        assert_covers([table.difference("a", "b", statistic) for table in tables], 3, widest)
    for other, theirs in [("b", scores), ("single", [900])]:
        chances = [table.probability_of_improvement("a", other) for table in tables]
        assert_covers(chances, chance_of_more(scores + 3, theirs))
    assert tables[0].difference("a", "single").covers == "runs and levels"


def test_over_runs_that_differ_in_their_deaths():
    random = np.random.default_rng(5)

    def heights(runs):
        dies = random.random((runs, 300)) < random.uniform(0.02, 0.3, (runs, 1))
        return np.where(dies, 50, random.normal(1300, 30, dies.shape))

    results, everything = [comparison_of(a=heights(3))["a"] for _ in range(TRIALS)], heights(3000)
    assert_covers([result.interval("km_per_death") for result in results], km_per_death(everything))
    assert_covers([result.interval("episode_iqm") for result in results], iqm(everything))
    assert_covers([result.interval("mean") for result in results], everything.mean())
