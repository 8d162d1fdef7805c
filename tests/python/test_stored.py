"""What users stored with an earlier release still opens, whole. No fixture is ever rewritten."""

import csv
import json

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import FIXTURES
from test_golden import digest


@pytest.mark.parametrize(
    ("name", "env_id", "keywords", "chick", "continued"),
    [
        ("v1-endless", "CloudHop-v0", {}, (80, 7449, 100, 7449), "627fe217a481acbf"),
        (
            "v1-tiles",
            "CloudHopTiles-v0",
            {"auto_jump": False},
            (176, 4068.125, 275, 4068.125),
            "1988d6c93f6f4643",
        ),
        # With stacked frames, and with a rule and a level that wait for the next episode.
        (
            "v2-endless",
            "CloudHopVaried-v0",
            {"frame_stack": 3},
            (348.0, 4749.764444444444, -19.133333333333333, 4749.857777777778),
            "c8d7504659d8f6d4",
        ),
    ],
)
def test_states(name, env_id, keywords, chick, continued):
    envs = gym.make_vec(env_id, 1, **keywords)
    observations = envs.set_state((FIXTURES / "states" / f"{name}.bin").read_bytes())
    assert envs.chick == chick
    assert (
        digest([observations, *(envs.step([step // 4 % 3])[0] for step in range(300))]) == continued
    )


def test_network():
    network = cloudhop.Mlp.load(FIXTURES / "networks" / "v1.safetensors")
    assert (network.sizes, network.activation) == ((48, 4, 3), "tanh")
    assert network.logits(np.ones(48)).tolist() == [
        -2.77413272857666,
        -0.11205077171325684,
        1.7053855657577515,
    ]


def test_results():
    folder = FIXTURES / "results" / "v1"
    table = cloudhop.load_results(folder)
    columns = ["level", "height", "steps", "outcome", "regret"]
    with (folder / "episodes.csv").open(newline="") as file:
        rows = [*csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC)]
    loaded = [
        (name, *episode) for name in table for episode in table[name].episodes[columns].tolist()
    ]
    assert loaded == [tuple(row[key] for key in ["policy", *columns]) for row in rows]
    summary = json.loads((folder / "summary.json").read_text())["policies"]
    assert [row["iqm"] for row in summary] == pytest.approx(
        [result.episode_iqm for result in table.values()]
    )
