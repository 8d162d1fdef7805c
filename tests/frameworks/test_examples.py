"""Each example, run briefly as a user would run it."""

import os
import re
import subprocess
import sys

import pytest

import cloudhop
from helpers import ROOT, cloudhop_command

SMOKE_TESTED = set()


def example(name):
    SMOKE_TESTED.add(name)

    def run(folder, *words):
        command = [sys.executable, ROOT / "examples" / name, *map(str, words)]
        variables = os.environ | {"MINARI_DATASETS_PATH": str(folder)}
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return pytest.mark.parametrize("run", [run], ids=[name])


def figure(pattern, text):
    return float(re.findall(pattern, text)[-1])


@example("ppo.py")
def test_ppo_learns(run, tmp_path):
    run(tmp_path, "--steps", 7e5)
    assert cloudhop.evaluate(tmp_path / "ppo.safetensors", 200).mean > 150


@example("ppo_pixels.py")
def test_ppo_from_pixels_exports_its_network(run, tmp_path):
    assert "in the environment" in run(tmp_path, "--steps", 1e4)
    done = cloudhop_command(
        "eval",
        "pixels.onnx",
        "--obs-type",
        "grayscale",
        "--image-size",
        "40,36",
        "--episodes",
        10,
        cwd=tmp_path,
    )
    assert figure(r"pixels.onnx +([\d.]+)", done.stdout) > 20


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
    assert {path.name for path in (ROOT / "examples").glob("*.py")} == SMOKE_TESTED
