"""Statistics against rliable, and curves of the folders that training libraries write."""

import time
from pathlib import Path

import numpy as np
import pytest
import torch
from rliable import metrics
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import VecNormalize

import cloudhop
from cloudhop.sb3 import make_vec_env
from made_up import comparison_of

SHORT = {"time_limit": 4}


@pytest.mark.parametrize("runs", [(2, 3), (5, 5), (11, 4), (7, 1)])
def test_figures_of_runs_equal_rliables(runs):
    random = np.random.default_rng(0)
    # Few distinct heights, so that runs tie.
    first, second = (100.0 * random.integers(3, size=(count, 4)) for count in runs)
    table = comparison_of(a=first, b=second)
    scores, others = (heights.mean(axis=1, keepdims=True) for heights in (first, second))
    assert table["a"].iqm == pytest.approx(metrics.aggregate_iqm(scores))
    assert table["a"].mean == pytest.approx(metrics.aggregate_mean(scores))
    assert table["a"].median == pytest.approx(metrics.aggregate_median(scores.T))
    assert table.probability_of_improvement("a", "b").estimate == pytest.approx(
        metrics.probability_of_improvement(scores, others)
    )


def test_checkpoint_callbacks_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1):
        envs = VecNormalize(make_vec_env(n_envs=2, seed=seed))
        saving = CheckpointCallback(32, f"logs/seed{seed}", save_vecnormalize=True)
        PPO("MlpPolicy", envs, n_steps=32, n_epochs=1, device="cpu", seed=seed).learn(128, saving)
    found = cloudhop.checkpoints("logs/seed{run}/rl_model_{step}_steps.zip")
    table = cloudhop.compare({"ppo": found}, 10, **SHORT)
    assert table.curves()[["step", "runs"]].to_numpy().tolist() == [[64, 2], [128, 2]]
    lines = [line.split() for line in repr(table).splitlines()]
    for seed in (0, 1):
        for step in (64, 128):
            model = f"logs/seed{seed}/rl_model_{step}_steps.zip"
            statistics = f"rl_model_vecnormalize_{step}_steps.pkl"
            (line,) = [line for line in lines if line[:1] == [model]]
            assert line[1].endswith(f"seed{seed}/{statistics}")
    plain = cloudhop.checkpoints("logs/seed0/*.zip")
    assert [runs.step for runs in plain.values()] == [64, 128]


def test_cleanrls_folders(tmp_path):
    def network():
        return torch.nn.Sequential(torch.nn.Linear(48, 8), torch.nn.ELU(), torch.nn.Linear(8, 3))

    def load(path):
        loaded = network()
        loaded.load_state_dict(torch.load(path))
        return loaded

    networks = {}
    for name in ("dqn", "ppo_lstm"):
        for seed in (1, 2):
            folder = tmp_path / f"CloudHop-v0__{name}__{seed}__{int(time.time())}"
            folder.mkdir()
            Path(folder, "events.out.tfevents.1.host.2.0").touch()
            networks.setdefault(name, []).append(network())
            torch.save(networks[name][-1].state_dict(), folder / f"{name}.cleanrl_model")
    found = cloudhop.checkpoints(tmp_path / "CloudHop-v0__{name}__{run}__*/*.cleanrl_model", load)
    assert repr(cloudhop.compare(found, 10, **SHORT)) == repr(
        cloudhop.compare(networks, 10, **SHORT)
    )
