"""Policies in modules and files, and the folders in which their results are resumed."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import cloudhop
from cloudhop import PolicyError
from cloudhop.policies.source import Loadable
from helpers import cloudhop_command, random_mlp, shipped_network

SHORT = {"time_limit": 5}


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for name, module in [*sys.modules.items()]:
        if str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


def episodes_of(policy, episodes=20, **options):
    return cloudhop.evaluate(policy, episodes, **SHORT | options).episodes.tolist()


def always(action):
    return episodes_of(lambda rows: [action] * len(rows))


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


def code_for(action):
    return f"act = lambda rows: [{action}] * len(rows)\n"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("test.py", "test:act"),
        ("random.py", "random:act"),
        ("helper.py", "helper.py:act"),
        ("my runs/agent-2.py", "my runs/agent-2.py:act"),
        ("package/__init__.py", "package:act"),
        ("package/inner.py", "package.inner:act"),
    ],
)
def test_code_in_the_working_folder_is_found_first(file, name):
    write(file, code_for(2))
    path, standard = [*sys.path], sys.modules["random"]
    assert episodes_of(name) == always(2)
    assert (sys.path, sys.modules["random"]) == (path, standard)


def test_each_file_imports_its_own_neighbours_even_inside_its_function():
    for action in (0, 2):
        write(f"{action}/model.py", code_for(action))
        write(f"{action}/agent.py", "def act(rows):\n    import model\n    return model.act(rows)")
    callers_own = importlib.import_module("model")
    table = cloudhop.compare(["0/agent.py:act", "2/agent.py:act"], 20, **SHORT)
    assert importlib.import_module("model") is callers_own
    assert [result.episodes.tolist() for result in table.values()] == [always(0), always(2)]
    assert episodes_of("0/agent.py:act") == always(0) != always(2)


@pytest.mark.parametrize("module", ["edited", "package.edited"])
def test_an_edited_module_plays_its_new_code(module):
    for action in (0, 2):
        write(module.replace(".", "/") + ".py", code_for(action) + "#" * action)
        assert episodes_of(f"{module}:act") == always(action)


def test_a_module_that_exits_is_a_failed_policy():
    write("quits.py", code_for(1) + "import sys; sys.exit(0)")
    done = cloudhop_command("eval", "greedy", "quits:act", "--episodes", 3, "--json")
    assert done.returncode == 1
    assert "sys.exit(0)" in json.loads(done.stdout)["failures"]["quits:act"]


def test_a_file_that_changes_during_the_call_is_refused():
    def overwrite(rows):
        random_mlp(1).save("net.safetensors")
        return [1] * len(rows)

    random_mlp(0).save("net.safetensors")
    with pytest.raises(PolicyError, match="not the one that was there"):
        cloudhop.compare([overwrite, "net.safetensors"], 1, **SHORT)


def test_a_loader_is_called_when_its_turn_comes_and_may_return_any_policy():
    Path("step1").mkdir()
    np.save("step1/flat.npy", random_mlp(0, (96, 3)).flat)
    write(
        "loading.py",
        "import cloudhop, numpy\n"
        "def load(path):\n"
        "    network = cloudhop.Mlp.from_flat(numpy.load(path / 'flat.npy'), [96, 3])\n"
        "    return cloudhop.policy(network, frame_stack=2)\n",
    )
    expected = episodes_of(random_mlp(0, (96, 3)), frame_stack=2)
    for _ in range(2):
        assert episodes_of(Loadable("step1", "loading:load"), out="out") == expected
    np.save("step1/flat.npy", random_mlp(1, (96, 3)).flat)
    with pytest.raises(FileExistsError, match="another policies"):
        episodes_of(Loadable("step1", "loading:load"), out="out")


READS_A_FILE = """
import importlib
import cloudhop
def act(rows):
    return cloudhop.Mlp.load("weights.safetensors")(rows)
"""


def test_a_resume_refuses_a_policy_that_now_plays_otherwise():
    write("reads.py", READS_A_FILE)
    shipped_network().save("weights.safetensors")
    first = episodes_of("reads:act", out="out", shard_size=6)
    assert episodes_of("reads:act", out="out", shard_size=6) == first
    random_mlp(0).save("weights.safetensors")
    with pytest.raises(FileExistsError, match="'reads:act' no longer plays as it did"):
        episodes_of("reads:act", out="out", shard_size=6)
    assert cloudhop.load_results("out")["reads:act"].episodes.tolist() == first


def test_a_policy_that_draws_by_itself_resumes():
    write("draws.py", "import numpy\nact = lambda rows: numpy.random.randint(3, size=len(rows))")
    first = episodes_of("draws:act", 100, out="out", shard_size=30)
    min(Path("out/shards").iterdir()).unlink()
    assert episodes_of("draws:act", 100, out="out", shard_size=30) == first


class Normalizer:
    """What is read of a ``NormalizeObservation``."""

    def __init__(self, mean):
        self.obs_rms, self.epsilon = self, 0
        self.mean, self.var = np.full(48, mean), np.ones(48)


@pytest.mark.parametrize("is_its_own", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"frame_stack": 2}),
        ({}, {"transform": np.negative}),
        ({"transform": np.positive}, {"transform": np.negative}),
        ({"vec_normalize": Normalizer(0)}, {"vec_normalize": Normalizer(1)}),
    ],
)
def test_a_manifest_tells_preprocessing_apart(first, second, is_its_own):
    """The policy ignores its observations, so no replay can see a difference."""

    def evaluate(options):
        if is_its_own:
            return episodes_of(cloudhop.policy("blind:act", **options), out="out")
        return episodes_of("blind:act", out="out", **options)

    write("blind.py", code_for(1))
    evaluate(first)
    with pytest.raises(FileExistsError, match="with another"):
        evaluate(second)


def test_a_folder_in_use_is_locked_and_then_left_clean():
    attempts = []

    def meanwhile(done, total):
        if not attempts:
            attempts.append(cloudhop_command("eval", "random", "--episodes", 20, "--out", "out"))

    cloudhop.evaluate("random", 20, out="out", progress=meanwhile)
    assert "in use" in attempts[0].stderr
    assert not [*Path("out").glob(".*")]
    cloudhop.evaluate("random", 20, out="out")


def test_how_a_policy_chose_is_stored():
    table = cloudhop.compare(["ppo", "greedy"], 5, deterministic=False, out="out", **SHORT)
    assert [row["choice"] for row in table.summary()] == ["sampled", None]
    assert cloudhop.load_results("out").summary() == table.summary()
