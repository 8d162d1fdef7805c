"""`sweep`, against one `evaluate` for each cell."""

import csv
import json
import re

import numpy as np
import pytest

import cloudhop
from cloudhop.studies import sweeping
from helpers import cloudhop_command, random_mlp
from registered import ALL_IDS

GRID = {"gravity": [1200, 1500, 9000], "cloud_width": np.array([32, 60])}
VALID = [{"gravity": g, "cloud_width": w} for g in (1200, 1500) for w in (32, 60)]
POLICIES = {"runs": ["ppo", "greedy", random_mlp(0)], "expert": "expert"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sweep")


@pytest.fixture(scope="module")
def grid(folder):
    return cloudhop.sweep(POLICIES, GRID, 12, time_limit=8, out=folder)


def test_each_row_is_what_evaluate_gives(grid):
    wanted = [
        cell | cloudhop.compare({name: policy}, 12, time_limit=8, **cell).summary()[0]
        for cell in VALID
        for name, policy in POLICIES.items()
    ]
    assert grid.summary() == wanted
    assert [*grid.to_pandas().columns] == [*wanted[0]]
    assert grid.to_pandas()["mean"].tolist() == [row["mean"] for row in wanted]
    assert grid.at(cloud_width=32, gravity=1500)["expert"].mean == wanted[5]["mean"]


def test_scores_are_runs_by_cells_over_each_cells_optimum(grid):
    def mean(policy, cell):
        return cloudhop.evaluate(policy, 12, time_limit=8, **cell).mean

    assert grid.cells == VALID
    wanted = [
        [mean(run, cell) / mean("solver", cell) for cell in VALID] for run in POLICIES["runs"]
    ]
    np.testing.assert_allclose(grid.scores("runs"), wanted)
    assert grid.scores("expert").shape == (1, 4)
    with pytest.raises(KeyError, match="there are runs, expert"):
        grid.scores("other")


def test_an_invalid_cell_is_listed_with_its_reason(grid, folder):
    with pytest.raises(ValueError, match="gravity") as refusal:
        cloudhop.evaluate("expert", 1, gravity=9000, cloud_width=32)
    reason = str(refusal.value)
    assert grid.invalid[0] == ({"gravity": 9000, "cloud_width": 32}, reason)
    assert len(grid.invalid) == 2
    assert reason in repr(grid)
    assert json.loads((folder / "summary.json").read_text())["invalid"][0]["reason"] == reason
    with pytest.raises(KeyError, match="was not played"):
        grid.at(gravity=9000, cloud_width=60)


def squares(folder):
    """Each heat map's squares as (tip, x, y, text)."""
    pattern = r'<title>([^<:]*)[^<]*</title><rect x="(\d+)" y="(\d+)"[^>]*/><text[^>]*>([^<]*)<'
    maps = re.findall(r"<svg.*?</svg>", (folder / "report.html").read_text("utf-8"))
    return [re.findall(pattern, drawn) for drawn in maps]


def test_the_folder_holds_the_figures_and_a_heat_map(grid, folder):
    assert cloudhop.load_sweep(folder).summary() == grid.summary()
    assert (
        cloudhop.load_results(folder / "cells/3")["runs"].mean == grid.comparisons[3]["runs"].mean
    )
    with (folder / "summary.csv").open() as file:
        rows = [(row["gravity"], row["policy"], float(row["mean"])) for row in csv.DictReader(file)]
    assert rows == [(str(row["gravity"]), row["policy"], row["mean"]) for row in grid.summary()]
    tips, xs, ys, texts = zip(*squares(folder)[1], strict=True)
    assert texts == (*(f"{cell['expert'].mean:.0f}" for cell in grid.comparisons), *["invalid"] * 2)
    assert tips[1] == "gravity=1200, cloud_width=60"
    assert (len(set(xs[::2])), len(set(ys[::2]))) == (1, 3)


def test_one_axis_of_numbers_gives_lines_and_a_third_gives_more_maps(tmp_path):
    options = {"episodes": 3, "time_limit": 3}
    cloudhop.sweep(["greedy", "ppo"], {"gravity": [1500, 1200]}, out=tmp_path / "a", **options)
    assert (tmp_path / "a/report.html").read_text("utf-8").count("<polyline") == 4
    axes = {"gravity": [1200, 1500], "frame_skip": [2, 4], "cloud_width": [40, 50, 60]}
    found = cloudhop.sweep(["greedy"], axes, out=tmp_path / "b", **options)
    tip, _, _, text = squares(tmp_path / "b")[1][2]
    assert tip == "gravity=1500, frame_skip=2, cloud_width=50"
    assert text == f"{found.at(gravity=1500, frame_skip=2, cloud_width=50)['greedy'].mean:.0f}"


def test_every_id_can_be_swept_and_a_policy_may_fail_in_some(tmp_path):
    found = cloudhop.sweep(
        ["random", "expert"], {"env_id": ALL_IDS}, 3, time_limit=3, keep_going=True, out=tmp_path
    )
    for env_id in ALL_IDS:
        wanted = cloudhop.evaluate("random", 3, env_id=env_id, time_limit=3).episodes
        assert found.at(env_id=env_id)["random"].episodes.tolist() == wanted.tolist()
    assert [cell["env_id"] for cell, _ in found.failures] == [i for i in ALL_IDS if "Tiles" in i]
    with pytest.raises(ValueError, match="no optimum"):
        found.scores("random")


def test_an_interrupted_sweep_plays_only_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(sweeping, "_CELLS_AT_ONCE", 3)
    options = {"episodes": 8, "time_limit": 3, "shard_size": 4}
    reports = []

    def interrupt(done, total):
        if done >= 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cloudhop.sweep(["random"], GRID, out=tmp_path, progress=interrupt, **options)
    with pytest.raises(FileNotFoundError, match="not finished"):
        cloudhop.load_sweep(tmp_path)
    written = {path: path.stat().st_ino for path in tmp_path.rglob("*.npz")}
    resumed = cloudhop.sweep(
        ["random"], GRID, out=tmp_path, progress=lambda *pair: reports.append(pair), **options
    )
    assert len(written) == 5
    assert {path: path.stat().st_ino for path in written} == written
    assert reports[-1] == (32, 32)
    assert resumed.summary() == cloudhop.sweep(["random"], GRID, **options).summary()


def test_a_folder_of_other_results_is_refused_and_left_alone(grid, folder, tmp_path):
    def contents(place):
        return {path: path.read_bytes() for path in place.rglob("*") if path.is_file()}

    cloudhop.evaluate("random", 2, out=tmp_path)
    before = contents(folder), contents(tmp_path)
    for policies, axes, place in [
        (POLICIES, dict(reversed(GRID.items())), folder),
        (POLICIES, GRID | {"gravity": [1200]}, folder),
        (["random"], GRID, folder),
        (POLICIES, GRID, tmp_path),
    ]:
        with pytest.raises(FileExistsError, match="choose another folder"):
            cloudhop.sweep(policies, axes, 12, time_limit=8, out=place)
    with pytest.raises(FileExistsError, match="choose another folder"):
        cloudhop.evaluate("random", 2, out=folder)
    assert (contents(folder), contents(tmp_path)) == before


def test_names_and_values_stay_text(tmp_path):
    name, value = "=1+<script>", "@<b>x"
    cloudhop.sweep(
        {name: "random"},
        {"map": ["gap", {value: "@*\n##"}], "frame_skip": [4, value]},
        2,
        out=tmp_path,
    )
    assert not re.search("<script|<b>", (tmp_path / "report.html").read_text("utf-8"))
    with (tmp_path / "summary.csv").open() as file:
        assert {row["policy"] for row in csv.DictReader(file)} == {f"'{name}"}


@pytest.mark.parametrize(
    ("axes", "options", "error", "words"),
    [
        ([1200], {}, TypeError, "must be a dict"),
        ({}, {}, ValueError, "needs an axis"),
        ({"gravity": 1200}, {}, TypeError, "list of values"),
        ({"env_id": "CloudHop-v0"}, {}, TypeError, "list of values"),
        ({"gravity": []}, {}, ValueError, "number of values of gravity"),
        ({"gravity": [1200, 1200]}, {}, ValueError, "1200 twice"),
        ({"gravity": [1200]}, {"gravity": 1500}, TypeError, "both"),
        ({"gravty": [1200, 1500]}, {}, TypeError, "gravty"),
        ({"gravity": [9000]}, {}, ValueError, "no cell of the grid is valid"),
        ({"out": ["a"]}, {}, ValueError, "cannot be an axis"),
        ({"gravity": range(10**12)}, {}, ValueError, "10,000"),
        ({"gravity": range(1200, 1500), "cloud_width": range(99)}, {}, ValueError, "of cells"),
        ({"time_limit": [3, None]}, {}, ValueError, "needs max_episode_steps"),
        ({"gravity": [1200]}, {"seed": -1}, ValueError, "seed"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(axes, options, error, words, tmp_path):
    with pytest.raises(error, match=words):
        cloudhop.sweep(["random"], axes, 2, out=tmp_path / "a", **options)
    assert not [*tmp_path.iterdir()]


def test_on_the_command_line_a_repeated_flag_is_an_axis(tmp_path):
    words = "sweep greedy --gravity 1200 --gravity=9000 --time-limit 3 --episodes 4 --json"
    ids = ["CloudHop-v0", "CloudHopHard-v0"]
    done = cloudhop_command(*words.split(), *(f"--env={name}" for name in ids))
    wanted = cloudhop.sweep(["greedy"], {"env_id": ids, "gravity": [1200]}, 4, time_limit=3)
    printed = json.loads(done.stdout)
    assert (done.returncode, len(printed["invalid"])) == (0, 2)
    assert printed["axes"] == {"env_id": ids, "gravity": [1200, 9000]}
    assert [row["mean"] for row in printed["rows"]] == [row["mean"] for row in wanted.summary()]


def test_the_command_reports_a_broken_policy_and_prints_its_table_on_a_full_disk(tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "broken.safetensors").write_text("broken")
    words = ["sweep", "random", "broken.safetensors", "--frame-skip=2", "--frame-skip=4"]
    words += ["--episodes=2"]
    done = cloudhop_command(*words, cwd=tmp_path)
    assert done.returncode == 1
    assert "at frame_skip=2, policy 'broken.safetensors'" in done.stderr
    full = cloudhop_command(
        *words,
        "--out=results",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert (full.returncode, full.stdout) == (2, done.stdout)
    assert "results/cells" in full.stderr
