"""Patterns of checkpoints, plain folders, and the curves that they give."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import cloudhop
from helpers import cloudhop_command, random_mlp

SHORT = {"time_limit": 4}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*names):
    for seed, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        random_mlp(seed).save(name)


def places(found):
    return [(runs.curve, runs.step, len(runs)) for runs in found.values()]


def test_a_curve_is_each_steps_runs_evaluated_as_a_set():
    steps = {"2M": 2_000_000, "500k": 500_000, "1e6": 1_000_000}
    files = [
        f"runs/{name}/seed{run}/step{step}.safetensors"
        for name in ("dqn", "ppo")
        for step in steps
        for run in (1, 2, 10)
    ]
    save(*files[:-1])
    found = cloudhop.checkpoints("runs/{name}/seed{run}/step{step}.safetensors")
    table = cloudhop.compare(found | {"expert": "expert"}, 20, out="out", **SHORT)
    expected = []
    for name in ("dqn", "ppo"):
        for word, step in sorted(steps.items(), key=lambda item: item[1]):
            runs = [file for file in files[:-1] if name in file and f"step{word}." in file]
            alone = cloudhop.evaluate(runs, 20, **SHORT)
            expected.append([name, step, len(runs), alone.mean, *alone.interval()])
    assert [row[2] for row in expected] == [3, 3, 3, 3, 2, 3]
    for curves in (table.curves(), cloudhop.load_results("out").curves()):
        assert [*curves.columns] == ["name", "step", "runs", "mean", "low", "high"]
        assert curves.to_numpy().tolist() == expected
    assert table.curves("iqm")["iqm"][0] == table["dqn@500000"].iqm
    page = Path("out/report.html").read_text()
    assert (page.count("<polygon"), page.count("stroke-dasharray")) == (2, 1)


@pytest.mark.parametrize("text", ["500000", "500_000", "5e5", "5e+05", "500k", "0.5M", "00500000"])
def test_ways_to_write_a_step(text):
    save(f"my_ppo_{text}.safetensors")
    assert places(cloudhop.checkpoints("{name}_{step}.safetensors")) == [("my_ppo", 500_000, 1)]
    assert places(cloudhop.checkpoints("*{step}*")) == [("*{step}*", 500_000, 1)]


@pytest.mark.parametrize(
    ("pattern", "files", "expected"),
    [
        (
            "{name}_{run}/m*",
            ["ppo_lstm_1/m", "ppo_lstm_12/m", "a_1/m"],
            [("a", None, 1), ("ppo_lstm", None, 2)],
        ),
        ("{name}{run}.*", ["ppo9", "ppo10"], [("ppo", None, 2)]),
        ("{name}/{name}-{step}.*", ["a/a-1", "a/b-2"], [("a", 1, 1)]),
        ("{name}[1]/s{step}-r*", ["a[1]/s10-r99.5", "a[1]/s9-r100"], [("a", 9, 1), ("a", 10, 1)]),
        ("{name}/**/{step}.*", ["a/1", "a/x/y/2", "a/final"], [("a", 1, 1), ("a", 2, 1)]),
        ("{name}-{run}_{step}.*", ["a-1_500_000", "a-2_500_000"], [("a", 500_000, 2)]),
    ],
)
def test_how_a_pattern_reads_names(pattern, files, expected):
    save(*(f"{file}.safetensors" for file in files))
    assert places(cloudhop.checkpoints(pattern)) == expected


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("s*/{step}.safetensors", "s1/5.safetensors and s2/5.safetensors for the same"),
        ("s{seed}/{step}.safetensors", r"the field \{seed\}"),
        ("absent/{step}.safetensors", "no file matches"),
        ("s{run}/{step}.pt", "--load"),
        ("s{run}/{step}.z*", "ends in .zip"),
    ],
)
def test_a_pattern_that_cannot_be_followed_is_refused(pattern, cause):
    save("s1/5.safetensors", "s2/5.safetensors", "s1/5.pt", "s1/5.zip")
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        cloudhop.checkpoints(pattern)


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("step1000-reward923.4 step2000-reward810.2 step3000-reward990.1", [1000, 2000, 3000]),
        ("epoch=1-loss=0.93 epoch=2-loss=0.51", [1, 2]),
        ("epoch=0-step=700 epoch=1-step=1400", [700, 1400]),
        ("500k 1M 2M", [500_000, 1_000_000, 2_000_000]),
        ("500_000 1_000_000", [500_000, 1_000_000]),
        ("rl_model_96_steps rl_model_192_steps", [96, 192]),
        ("final step-1000 step-5000", [None, 1000, 5000]),
        ("best last", [None, None]),
    ],
)
def test_a_plain_folder_whose_names_leave_no_doubt(names, steps):
    files = [str(Path("v2", f"{name}.safetensors")) for name in names.split()]
    save(*files)
    with warnings.catch_warnings(action="error"):
        found = cloudhop.checkpoints("v2")
    assert [(name, runs.step) for name, runs in found.items()] == [*zip(files, steps, strict=True)]


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("step100-seed1 step100-seed2 step200-seed1", "step{step}-seed{run}"),
        ("step100-seed1 step200-seed2", "step{step}-seed{run}"),
        ("seed10000 seed20000", "seed{run}"),
        ("ppo_1 ppo_2 ppo_3", "ppo_{step}"),
        ("width1024 width2048", "width{step}"),
        ("model_1767225600 model_1767229217", "model_{step}"),
        ("lr0.1_steps500 lr0.2_steps900", "lr{run}_steps{step}"),
    ],
)
def test_a_plain_folder_in_doubt_gets_no_curve_but_a_pattern(names, pattern):
    save(*(f"ck/{name}.safetensors" for name in names.split()))
    with pytest.warns(UserWarning, match="no learning curve") as caught:
        found = cloudhop.checkpoints("ck")
    assert [runs.step for runs in found.values()] == [None] * len(names.split())
    suggested = str(caught[0].message).split('"')[1]
    assert Path(suggested) == Path(f"ck/{pattern}.safetensors")
    assert sum(map(len, cloudhop.checkpoints(suggested).values())) == len(found)


def test_found_checkpoints_go_into_a_dict_a_list_or_evaluate():
    save(*(f"s{run}/{step}.safetensors" for run in (1, 2) for step in (10, 20)))
    found = cloudhop.checkpoints("s{run}/{step}.safetensors")
    named = cloudhop.compare({"mine": found, "greedy": "greedy"}, 2, **SHORT)
    assert [*named] == ["mine@10", "mine@20", "greedy"]
    assert named.curves()["name"].tolist() == ["mine", "mine"]
    assert cloudhop.compare([found, "greedy"], 2, **SHORT).curves()["step"].tolist() == [10, 20]
    last = cloudhop.evaluate(cloudhop.checkpoints("s{run}/20.safetensors"), 2, **SHORT)
    assert last.heights.tolist() == named["mine@20"].heights.tolist()
    with pytest.raises(ValueError, match="give them to compare"):
        cloudhop.evaluate(found)
    with pytest.raises(TypeError, match="given as the policies"):
        cloudhop.compare(["greedy"], checkpoints=found)


def test_a_loader_is_called_once_a_file_and_only_when_it_is_played():
    for step in (1, 2):
        np.save(f"step{step}.npy", random_mlp(step).flat)
    loaded = []

    def load(path):
        loaded.append(path.name)
        return cloudhop.Mlp.from_flat(np.load(path), (48, 16, 3))

    found = cloudhop.checkpoints("step{step}.npy", load=load)
    assert loaded == []
    means = cloudhop.compare(found, 10, **SHORT).curves()["mean"].tolist()
    assert means == [cloudhop.evaluate(random_mlp(step), 10, **SHORT).mean for step in (1, 2)]
    assert loaded == ["step1.npy", "step2.npy"]


def test_the_command_takes_patterns_and_a_loader():
    Path("lr=0.1").mkdir()
    for run in (1, 2):
        for step in (1, 2):
            np.save(f"lr=0.1/s{run}-{step}k.npy", random_mlp(10 * run + step).flat)
    Path("mine.py").write_text(
        "import cloudhop, numpy\n"
        "def load(path): return cloudhop.Mlp.from_flat(numpy.load(path), (48, 16, 3))\n"
    )
    words = ["lr=0.1/s{run}-{step}.npy", "named=lr=0.1/s1-{step}.npy", "set=lr=0.1/*2k.npy"]
    words += ["lr=0.1/s1-1k.npy", "greedy", "--load", "mine:load", "--time-limit", 4]
    done = cloudhop_command("eval", *words, "--episodes", 10, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    printed = json.loads(done.stdout)
    seeds = [[11, 21], [12, 22], [11], [12], [12, 22], [11]]
    assert [row["mean"] for row in printed["policies"][:-1]] == [
        cloudhop.evaluate([*map(random_mlp, runs)], 10, **SHORT).mean for runs in seeds
    ]
    assert [(point["name"], point["step"]) for point in printed["curves"]] == [
        (name, step) for name in (words[0], "named") for step in (1000, 2000)
    ]
