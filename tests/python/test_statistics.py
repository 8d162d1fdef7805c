"""Point estimates against SciPy, and what intervals promise besides their coverage."""

import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import cloudhop
from cloudhop import Outcome
from cloudhop.evaluation import margins, yardsticks
from cloudhop.evaluation.outputs import as_json
from cloudhop.evaluation.result import STATISTICS
from helpers import random_mlp
from made_up import comparison_of

REFERENCE = {
    "mean": np.mean,
    "iqm": lambda x: stats.trim_mean(x, 0.25, axis=None),
    "median": np.median,
}
SHORT = {"time_limit": 8}


@pytest.mark.parametrize("count", [1, 2, 7, 201])
def test_a_set_is_ranked_by_its_runs_and_one_policy_by_its_episodes(count):
    runs = ["greedy", "random", "ppo", random_mlp(0), random_mlp(1)]
    table = cloudhop.compare({"set": runs, "one": "greedy"}, count, **SHORT)
    for result, values in [
        (table["set"], table["set"].run_means),
        (table["one"], table["one"].heights),
    ]:
        assert [result.mean, result.iqm, result.median] == pytest.approx(
            [reference(values) for reference in REFERENCE.values()]
        )
        assert result.episode_iqm == pytest.approx(REFERENCE["iqm"](result.heights))
        assert result.outcomes[Outcome.FELL] == np.mean(result.episodes["outcome"] == 1)


def test_the_iqm_of_runs_keeps_their_deaths():
    heights = np.full((5, 100), 1300.0) + np.arange(5)[:, None]
    heights[:, :20] = 0
    result = comparison_of(a=heights)["a"]
    assert result.iqm == pytest.approx(0.8 * 1302)
    assert result.episode_iqm > 1300


def test_improvement_is_over_runs_unless_both_are_single():
    # The first wins three levels of four, and the second has the higher mean.
    first, second = np.array([[2.0, 2, 2, 0]]), np.array([[1.0, 1, 1, 9]])
    table = comparison_of(a=first, b=second, runs=np.repeat([[0.5], [3], [3], [4]], 4, axis=1))
    assert table.probability_of_improvement("a", "b").estimate == 0.75
    assert table.probability_of_improvement("runs", "b").estimate == (0 + 0.5 + 0.5 + 1) / 4
    assert table.probability_of_improvement("a", "runs").estimate == 0.25


def test_km_per_death_and_the_yardsticks():
    table = cloudhop.compare({"greedy": "greedy", "set": ["random", "greedy"]}, 20, **SHORT)
    optimum = np.mean([cloudhop.solve(10**9 + level, **SHORT).height for level in range(20)])
    expert = cloudhop.evaluate("expert", 20, **SHORT)
    for result, figures in zip(table.values(), table.summary(), strict=True):
        deaths = np.isin(result.episodes["outcome"], [Outcome.FELL, Outcome.STORM]).sum()
        expected = {
            "km_per_death": result.episodes["height"].sum() / 1000 / deaths,
            "relative_to_optimum": result.mean / optimum,
            "relative_to_expert": result.mean / expert.mean,
        }
        for name, value in expected.items():
            low, high = result.interval(name)
            assert figures[name] == getattr(result, name) == pytest.approx(value)
            assert low < value < high
    assert f"{table['set'].relative_to_optimum:.1%}" in repr(table)


def test_without_a_death_there_is_still_a_lower_bound():
    table = comparison_of(a=np.full((1, 1000), 1400.0))
    low, high = table["a"].interval("km_per_death")
    # No death in 1,400 km is likelier than 2.5% up to 3.69 expected deaths.
    assert (table["a"].km_per_death, high) == (math.inf, math.inf)
    assert low == pytest.approx(1400 / -math.log(0.025), rel=0.01)
    (printed,) = json.loads(as_json(table), parse_constant=pytest.fail)["policies"]
    assert [printed[f"km_per_death{end}"] for end in ("", "_low", "_high")] == [None, low, None]
    assert f">{low:.0f}" in repr(table)


def test_one_death_bounds_km_per_death_on_both_sides():
    result = comparison_of(a=np.where(np.arange(1000) > 0, 1000.0, 0)[None])["a"]
    exact = stats.binomtest(1, 1000).proportion_ci()
    assert result.interval("km_per_death") == pytest.approx(
        (1 / exact.high, 1 / exact.low), rel=0.03
    )


def test_a_table_solves_unasked_only_where_that_is_cheap(monkeypatch):
    monkeypatch.setattr(yardsticks, "play_built_in", lambda *_: pytest.fail("it played"))
    result = cloudhop.evaluate("random", 10, time_limit=100_000)
    assert result.summary()["relative_to_optimum"] is None
    assert "optimum" not in repr(result)
    monkeypatch.setattr(yardsticks, "_CHEAP_TICKS", {"expert": 0, "solver": 0})
    beside = cloudhop.compare(["random", "solver"], 3, **SHORT)
    with_regret = cloudhop.evaluate("random", 3, regret=True, **SHORT)
    for known in (beside["random"], with_regret):
        assert known.summary()["relative_to_optimum"] == known.mean / beside["solver"].mean


@pytest.mark.parametrize("statistic", REFERENCE)
def test_intervals_are_near_scipys_bootstrap(statistic):
    result = cloudhop.evaluate("greedy", 3000)
    theirs = stats.bootstrap(
        [result.episodes["height"]],
        lambda x, axis: (
            stats.trim_mean(x, 0.25, axis) if statistic == "iqm" else REFERENCE[statistic](x, axis)
        ),
        n_resamples=2000,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert result.interval(statistic) == pytest.approx(theirs, abs=0.1 * (theirs.high - theirs.low))
    assert result.interval(statistic, 0.5).high < result.interval(statistic).high


@pytest.mark.parametrize("degrees", [1, 2, 2.5, 30, 10**7])
@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
def test_students_quantiles(degrees, confidence):
    expected = stats.t.ppf((1 + confidence) / 2, degrees)
    assert margins.student_quantile(confidence, degrees) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("goals", "maps"), [(0, 40), (3, 40), (17, 40), (40, 40), (300, 1000)])
def test_a_goal_rate_has_clopper_and_pearsons_interval(goals, maps):
    result = comparison_of(maps=maps, a=100.0 * (np.arange(maps) < goals)[None])["a"]
    exact = stats.binomtest(goals, maps).proportion_ci()
    assert result.interval("goal_rate") == pytest.approx(exact, abs=0.02 * (exact.high - exact.low))


@pytest.mark.parametrize("runs", [1, 3, 15])
@pytest.mark.parametrize("height", [0.0, 21.3])
def test_equal_episodes_give_no_interval_of_zero_width(runs, height):
    table = comparison_of(maps=50, **dict.fromkeys("ab", np.full((runs, 50), height)))
    found = [table.probability_of_improvement("a", "b"), table["a"].interval("km_per_death")]
    for statistic in (*REFERENCE, "episode_iqm", "goal_rate"):
        found += [table["a"].interval(statistic), table.difference("a", "b", statistic)]
    assert [each for each in found if not each.high - each.low > 1e-3] == []
    assert table.difference("a", "a") == (0, 0)
    assert table.probability_of_improvement("b", "b") == (0.5, 0.5)


def test_pairing_cancels_the_levels_own_variation():
    levels = np.random.default_rng(0).uniform(0, 1400, (1, 2000))
    table = comparison_of(a=levels + 5, b=levels)
    for statistic in REFERENCE:
        low, high = table.difference("a", "b", statistic)
        assert low < 5 < high < low + np.ptp(table["a"].interval(statistic)) / 3
    assert 0.99 < table.probability_of_improvement("a", "b").low < 1


def test_the_order_of_episodes_changes_no_figure():
    levels = np.repeat(np.arange(30), np.arange(30) % 4 + 1)
    first, second = (
        cloudhop.compare(
            {"one": "greedy", "set": ["random", "ppo"]},
            levels=order,
            repeat_action_probability=0.2,
            **SHORT,
        )
        for order in (levels, np.random.default_rng(0).permutation(levels))
    )
    assert (first.summary(), first.pairs()) == (second.summary(), second.pairs())


def test_replaying_levels_does_not_make_them_more():
    def intervals(levels):
        result = cloudhop.evaluate("greedy", levels=levels, time_limit=20)
        assert result.interval().covers == "levels"
        return {name: np.ptp(result.interval(name)) for name in STATISTICS if name != "goal_rate"}

    once = intervals([*range(16)])
    assert intervals([*range(16)] * 10) == pytest.approx(once, rel=0.15)
    assert intervals([0] * 100 + [*range(16)])["mean"] > once["mean"]


def test_one_level_is_covered_over_its_episodes():
    few, many = (cloudhop.evaluate("random", levels=[7] * count).interval() for count in (20, 2000))
    assert (few.covers, many.covers) == ("episodes", "episodes")
    assert np.ptp(many) < np.ptp(few) / 5


def test_a_table_names_the_choice_only_where_one_was_made():
    def words(policies, **options):
        text = repr(cloudhop.compare(policies, 3, time_limit=1, **options))
        return [
            [word for word in ("argmax", "sampled") if word in line]
            for line in text.splitlines()[:4]
        ]

    assert words(["greedy", "random"]) == [[], [], [], []]
    assert words(["ppo", random_mlp(0)], deterministic=False) == [["sampled"], [], [], []]
    assert words(["ppo", "random"]) == [[], [], ["argmax"], []]
    own = {"a": "ppo", "b": cloudhop.policy("ppo", deterministic=False)}
    assert words(own) == [[], [], ["argmax"], ["sampled"]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda table: table["a"].interval("mode"), "statistic must be one of"),
        (lambda table: table["a"].interval("mean", 95), "between 0 and 1"),
        (lambda table: table["a"].goal_rate, "no goal"),
        (lambda table: table["a"].per_map(), "no maps"),
        (lambda table: table.difference("a", "a", "km_per_death"), "statistic must be one of"),
    ],
)
def test_what_has_no_answer_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(comparison_of(a=np.ones((1, 3))))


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


def test_the_yardsticks_keep_to_the_calls_threads(monkeypatch):
    play, asked = yardsticks.play_built_in, []
    monkeypatch.setattr(yardsticks, "play_built_in", lambda *a: asked.append(a[2]) or play(*a))
    assert 0 < cloudhop.evaluate("greedy", 3, num_threads=7).relative_to_optimum < 1
    assert asked == [7]
