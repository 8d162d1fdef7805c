"""On maps, results are about the goal."""

import html
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import cloudhop
from cloudhop import Outcome
from helpers import FIXTURES, cloudhop_command

# The last goal is out of all reach.
MAPS = {
    "right": ".......*.\n.........\n....@....\n#########",
    "=left<b>": "..*......\n.........\n....@....\n#########",
    "high": "*........\n" + ".........\n" * 12 + "....@....\n#########",
}
SHORT = {"time_limit": 3}


def stay(observations):
    return np.ones(len(observations), int)


def go_right(observations):
    return np.full(len(observations), 2)


def test_goal_figures_against_the_episodes():
    table = cloudhop.compare(
        {"set": ["random", go_right], "solver": "solver"}, 60, map=MAPS, **SHORT
    )
    for result in table.values():
        episodes = result.to_pandas()
        episodes["reached"] = episodes["outcome"] == Outcome.GOAL
        assert result.goal_rate == episodes["reached"].mean()
        assert result.steps_to_goal == episodes["steps"][episodes["reached"]].mean()
        rows = result.per_map()
        assert [*rows.columns] == ["map", "episodes", "goal_rate", "steps", "height"]
        assert rows["map"].tolist() == [*MAPS]
        for row in rows.itertuples():
            own = episodes[episodes["map"] == row.map]
            expected = (
                len(own),
                own["reached"].mean(),
                own["steps"][own["reached"]].mean(),
                own["height"].mean(),
            )
            assert row[2:] == pytest.approx(expected, nan_ok=True)
    assert 0 < table["set"].goal_rate < table["solver"].goal_rate == 2 / 3
    assert table["set"].run_goal_rates.mean() == pytest.approx(table["set"].goal_rate)
    assert table.per_map()["policy"].tolist() == ["set"] * 3 + ["solver"] * 3
    gain = table.difference("solver", "set", "goal_rate")
    assert table.pairs()[0]["goal_difference"] == gain.estimate == 2 / 3 - table["set"].goal_rate
    header, _, solver = repr(table).splitlines()[1:4]
    assert header.split()[:4] == ["policy", "goal", "steps", "to"]
    assert solver.split()[1] == "66.7%"


def test_the_one_who_reaches_the_goal_is_better_than_one_who_climbs_higher():
    low = ".........\n....@*...\n#########"
    table = cloudhop.compare([go_right, stay], 2, map=[low, low], **SHORT)
    assert table["go_right"].mean < table["stay"].mean
    assert table.probability_of_improvement("go_right", "stay").estimate == 1


def test_maps_have_no_optimum():
    result = cloudhop.compare(["random", "solver"], 2, map="gap", **SHORT)["random"]
    assert result.summary()["relative_to_optimum"] is None
    with pytest.raises(ValueError, match="no optimum"):
        result.relative_to_optimum  # noqa: B018


@pytest.mark.parametrize(("count", "plays"), [(1, 1000), (3, 334), (1500, 1)])
def test_every_map_is_played_equally_often(count, plays):
    result = cloudhop.evaluate("random", map=[MAPS["right"]] * count, time_limit=0.2)
    assert np.bincount(result.episodes["level"]).tolist() == [plays] * count


def test_the_table_says_when_maps_are_left_out():
    assert "2 episodes on 2 of 3 maps" in repr(cloudhop.evaluate("random", 2, map=MAPS, **SHORT))


def test_curves_of_the_goal_rate():
    points = {"before": ("mine", 0), "after": ("mine", 10)}
    policies = {"after": "solver", "before": stay}
    table = cloudhop.compare(policies, 3, map=MAPS, checkpoints=points, **SHORT)
    expected = [[table[name].goal_rate, *table[name].interval("goal_rate")] for name in points]
    assert table.curves("goal_rate")[["goal_rate", "low", "high"]].to_numpy().tolist() == expected
    assert table.curves()["goal_rate"].tolist() == [0, 2 / 3]


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_maps_keep_their_names_in_a_folder(tmp_path, file_format):
    table = cloudhop.compare(
        ["random"], 6, map=MAPS, out=tmp_path, file_format=file_format, **SHORT
    )
    saved = getattr(pd, f"read_{file_format}")(tmp_path / f"episodes.{file_format}")
    quote = "'" * (file_format == "csv")
    assert saved["map"].tolist() == ["right", f"{quote}=left<b>", "high"] * 2
    assert cloudhop.load_results(tmp_path).per_map().equals(table.per_map())
    assert json.loads((tmp_path / "summary.json").read_text())["map_names"] == [*MAPS]
    assert "<b>" not in (tmp_path / "report.html").read_text()


def test_a_users_own_file_of_maps_is_not_overwritten(tmp_path):
    (tmp_path / "maps.json").write_text("mine")
    with pytest.raises(FileExistsError, match=r"maps\.json"):
        cloudhop.evaluate("random", 1, map="gap", out=tmp_path)


def test_the_report_lists_failed_maps_with_short_commands_that_replay_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    maps = {f"easy{number}": "....*....\n....@....\n#########" for number in range(200)} | {
        "my gap": MAPS["high"]
    }
    result = cloudhop.evaluate("random", 402, map=maps, seed=3, out="out", **SHORT)
    (command,) = re.findall(r">cloudhop (record [^<]*)", (tmp_path / "out/report.html").read_text())
    assert len(command) < 200
    failed = result.episodes[result.episodes["outcome"] != Outcome.GOAL]
    worst = failed[failed["height"].argmin()]
    done = cloudhop_command(*shlex.split(html.unescape(command)))
    assert f"map-my-gap.gif: {worst['height']:.1f} m in {worst['steps']} steps" in done.stdout


def test_a_folder_of_maps_from_the_first_release_opens():
    folder = FIXTURES / "results" / "v1-maps"
    table = cloudhop.load_results(folder)
    stored = json.loads((folder / "summary.json").read_text())["policies"]
    assert [(row["mean"], row["goal"]) for row in stored] == [
        pytest.approx((result.mean, result.goal_rate)) for result in table.values()
    ]
    assert table.protocol.definition.setting("objective") == "height"
    assert table["solver"].per_map()["episodes"].tolist() == [3, 2]
