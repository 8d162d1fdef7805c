"""The examples that learn from pixels, in runs too short to play well."""

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from smoke import example, figure

from helpers import ROOT, cloudhop_command

EXAMPLES = ROOT / "examples"


@example("ppo_themes.py")
def test_the_command_scores_a_themes_checkpoint_as_its_training_did(run, tmp_path):
    printed = run(tmp_path, "--steps", 4096, "--num-levels", 3, "--out", "step{step}.pt")
    first, last = (torch.load(tmp_path / f"step{step}.pt") for step in (2048, 4096))
    assert all((first[name] != last[name]).any() for name in first)
    words = "--load ppo_themes:load --env CloudHopThemes-v0 --episodes 64"
    done = cloudhop_command("eval", f"net={tmp_path / 'step4096.pt'}", *words.split(), cwd=EXAMPLES)
    assert done.returncode == 0, done.stderr
    assert figure(r"net +([\d.]+)", done.stdout) == figure(r"([\d.]+) m on test", printed)


def test_patches_hold_each_cells_colour_and_contrast(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from ppo_themes import patches

    frames = gym.make_vec("CloudHopThemes-v0", 4).reset(seed=0)[0]
    cells = frames.reshape(4, 32, 2, 32, 2, 3).mean((2, 4))
    cells -= cells.mean((1, 2), keepdims=True)
    contrast = 2 * abs(cells @ [[0.299], [0.587], [0.114]]) - 24
    cells = np.concatenate([cells, contrast], -1).clip(-80, 80)
    found = patches(torch.from_numpy(frames)).numpy()
    for column in range(-1, 17):
        left = 2 * column % 32
        expected = cells[:, :, left : left + 2].reshape(4, 16, 16)
        assert found[:, column + 1] == pytest.approx(expected, abs=1.01)


@example("dagger.py")
def test_dagger_exports_a_network_that_has_learnt_from_the_expert(run, tmp_path):
    run(tmp_path, "--steps", 1e4, "--threads", 1)
    envs = gym.make_vec("CloudHop-v0", 256, obs_type="grayscale", image_size=(40, 36))
    frames, _ = envs.reset(seed=0)
    graph, losses = onnxruntime.InferenceSession(tmp_path / "dagger.onnx"), []
    # DAgger fits the expert on the frames that the student's own play leads to.
    for _ in range(30):
        (logits,) = graph.run(None, {graph.get_inputs()[0].name: frames})
        labels = torch.as_tensor(envs.expert_actions(), dtype=torch.long)
        losses.append(torch.nn.functional.cross_entropy(torch.from_numpy(logits), labels).item())
        frames = envs.step(logits.argmax(-1))[0]
    # The network starts with a last layer of zeros, and so a loss of log 3.
    assert np.mean(losses) < np.log(3) - 0.02
