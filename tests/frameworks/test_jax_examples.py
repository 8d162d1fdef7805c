"""The JAX examples, run briefly as a user would run them."""

import os
import re

import pytest
from smoke import example, figure

import cloudhop
from helpers import ROOT, cloudhop_command


@example("ppo_jax.py")
def test_ppo_learns_each_seed_apart(run, tmp_path):
    printed = run(tmp_path, "--steps", 2e6, "--checkpoints", 2, "--seeds", 3, 4)
    assert len(printed.splitlines()) == 2
    found = cloudhop.checkpoints(tmp_path / "runs/ppo/seed{run}/step2031616.safetensors")
    (result,) = cloudhop.compare(found, 100).values()
    assert min(result.run_means) > 300
    assert len(set(result.run_means)) == 2


@example("ppo_jax.py")
def test_the_command_reads_a_gru(run, tmp_path):
    game = "--env", "CloudHopNight-v0"
    run(tmp_path, *game, "--network", "gru", "--steps", 2e6, "--checkpoints", 1, "--width", 32)
    (saved,) = tmp_path.rglob("*.msgpack")
    words = "eval", saved, "--load", "ppo_jax:load", *game, "--episodes", 100, "--json"
    path = os.pathsep.join([str(ROOT / "examples"), os.environ.get("PYTHONPATH", "")])
    done = cloudhop_command(*words, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    assert figure(r'"mean": ([\d.]+)', done.stdout) > 80


@example("dqn_jax.py")
def test_dqn_learns(run, tmp_path):
    run(tmp_path, "--steps", 4e5, "--checkpoints", 1)
    (saved,) = tmp_path.rglob("*.safetensors")
    assert cloudhop.evaluate(saved, 100).mean > 300


@example("level_replay.py")
def test_level_replay_favours_levels_with_regret(run, tmp_path):
    printed = run(tmp_path, "--steps", 1e6, "--levels", 40)
    *_, uniform = re.findall(r"uniform.*regret +([\d.]+) m, and +([\d.]+) m", printed)
    *_, replay = re.findall(r"replay.*regret +([\d.]+) m, and +([\d.]+) m", printed)
    assert float(uniform[1]) == pytest.approx(float(uniform[0]), rel=0.02)
    assert float(replay[1]) > 1.04 * float(replay[0])
