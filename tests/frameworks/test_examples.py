"""Each example, run briefly as a user would run it."""

import re
from pathlib import Path

import gymnasium as gym
import onnxruntime
import pytest
from smoke import example, figure

import cloudhop
from helpers import ROOT, cloudhop_command


@example("ppo.py")
def test_ppo_learns(run, tmp_path):
    run(tmp_path, "--steps", 7e5)
    assert cloudhop.evaluate(tmp_path / "ppo.safetensors", 200).mean > 150


@example("ppo_pixels.py")
def test_ppo_from_pixels_exports_the_network_that_it_trained(run, tmp_path):
    printed = run(tmp_path, "--steps", 1e4, "--threads", 1)
    words = "eval pixels.onnx --obs-type grayscale --image-size 40,36 --levels train --episodes 32"
    table = cloudhop_command(*words.split(), cwd=tmp_path).stdout
    assert figure(r"pixels.onnx +([\d.]+)", table) == figure(r"([\d.]+) m on training", printed)
    # So short a run plays no better than chance, but its last layer has left zero.
    frames, _ = gym.make_vec("CloudHop-v0", 8, obs_type="grayscale", image_size=(40, 36)).reset(
        seed=0
    )
    graph = onnxruntime.InferenceSession(tmp_path / "pixels.onnx")
    (logits,) = graph.run(None, {graph.get_inputs()[0].name: frames})
    assert len({row.tobytes() for row in logits}) == 8


@example("sb3_ppo.py")
def test_sb3_learns_and_its_saved_model_scores_the_same(run, tmp_path):
    printed = run(tmp_path, "--steps", 2e5)
    again = cloudhop_command(*printed.partition("Again: cloudhop")[2].split(), cwd=tmp_path).stdout
    assert figure(r"sb3 +(\d[\d.]+)", printed) == figure(r"zip +([\d.]+)", again) > 60


@example("torchrl_collector.py")
def test_torchrl_collects_whole_episodes(run, tmp_path):
    batches = re.findall(r"(\d+) episodes, mean height ([\d.]+)", run(tmp_path))
    assert [int(count) for count, _ in batches] == [32] * 3
    expected = cloudhop.evaluate("expert", time_limit=10).mean
    assert [float(height) for _, height in batches] == pytest.approx([expected] * 3, rel=0.06)


@example("rllib_ppo.py")
def test_rllib_steps_the_native_env(run, tmp_path):
    printed = run(tmp_path, "--iterations", 2)
    assert "Stepping CloudHopVectorEnv" in printed
    assert figure(r"mean height ([\d.]+)", printed) > 25


@example("minari_dataset.py")
def test_minari_replays(run, tmp_path):
    assert "3 episodes and 2700 steps replay exactly" in run(tmp_path, "--episodes", 3)


@example("evolution.py")
def test_evolution_learns(run, tmp_path):
    assert figure(r"evolved +(\d[\d.]+)", run(tmp_path, "--generations", 40)) > 70


@example("tree_search.py")
def test_tree_search_nears_the_optimum(run, tmp_path):
    found, possible = map(float, re.findall(r"([\d.]+) m", run(tmp_path, "--seconds", 10)))
    assert 0.9 * possible < found <= possible


@example("curriculum.py")
def test_the_curriculum_narrows_the_clouds(run, tmp_path):
    assert figure(r"clouds of (\d+) px", run(tmp_path, "--steps", 1.5e6)) < 80


def test_every_example_has_a_test():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    tested = set(re.findall(r'^@example\("(.+)"\)', tests, re.M))
    assert {path.name for path in (ROOT / "examples").glob("*.py")} == tested
