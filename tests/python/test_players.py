"""The built-in policies and the solver, against their documented figures."""

import itertools
import os
import subprocess
import sys
import zlib

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import Outcome
from helpers import ROOT


def test_random_and_greedy_are_near_their_figures():
    chance, greedy = cloudhop.evaluate("random", 20_000), cloudhop.evaluate("greedy", 5000)
    assert chance.mean == pytest.approx(46, abs=1.5)
    assert chance.episodes["steps"].mean() == pytest.approx(63, abs=2)
    assert chance.outcomes[Outcome.FELL] == pytest.approx(0.94, abs=0.01)
    assert greedy.mean == pytest.approx(950, abs=25)
    assert greedy.outcomes[Outcome.STORM] == pytest.approx(0.5, abs=0.05)


def test_greedy_plays_by_each_levels_rules():
    together = cloudhop.evaluate("greedy", 10, env_id="CloudHopVaried-v0").episodes
    for level, height in together[["level", "height"]].tolist():
        rules = cloudhop.level_rules(level, "CloudHopVaried-v0")
        assert cloudhop.evaluate("greedy", levels=[level], **rules).mean == height


@pytest.mark.parametrize(("activation", "checksum"), [("tanh", 1188629320), ("relu", 1288863698)])
def test_a_network_gives_the_bits_of_the_first_release(activation, checksum):
    draws, found = np.random.RandomState(0), 0
    for sizes in [(48, 64, 64, 3), (48, 3), (50, 3), (503, 100, 17, 6), (33, 150, 70)]:
        count = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(sizes))
        network = cloudhop.Mlp.from_flat(draws.randint(-99, 99, count) / 301, sizes, activation)
        inputs = draws.randint(0, 99, (59, sizes[0])) / 99 * (draws.rand(59, sizes[0]) < 0.2)
        found = zlib.crc32(network.logits(inputs.astype(np.float32)).tobytes(), found)
    assert found == checksum


def test_the_shipped_network_is_small_and_climbs_1200_m():
    assert (ROOT / "python/cloudhop/policies/ppo.safetensors").stat().st_size < 200_000
    assert cloudhop.evaluate("ppo", 5000).interval().low >= 1200


def test_no_policy_beats_the_solver_on_1000_levels():
    table = cloudhop.compare(["expert", "ppo", "greedy", "random"], 1000, regret=True)
    assert all(result.episodes["regret"].min() >= 0 for result in table.values())
    first = table["ppo"].episodes[0]
    assert first["regret"] == cloudhop.solve(first["level"]).height - first["height"]


def test_a_solution_replays_to_exactly_its_height():
    best, env = cloudhop.solve(level=42, env_id="CloudHopHard-v0"), gym.make("CloudHopHard-v0")
    env.reset(options={"level": 42})
    for action in best.actions:
        env.step(action)
    assert env.unwrapped.chick.best / 10 == pytest.approx(best.height, abs=1e-9)
    assert best.height > 1200


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_solver_short_of_memory_raises_and_goes_on():
    program = """
import resource, cloudhop
before = cloudhop.solve(1).height
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10_000_000,) * 2)
try:
    cloudhop.solve(1, time_limit=16_000, steer_speed=420)
except MemoryError as error:
    print(error, cloudhop.solve(1).height == before)
"""
    # With an arena for each thread, the allocator would have reserved the space before the cap.
    env = os.environ | {"MALLOC_ARENA_MAX": "1"}
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=env)
    assert run.stdout == "not enough memory for the solver's search True\n", run.stderr


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_a_built_in_survives_any_floats(name):
    junk = np.random.default_rng(0).choice([np.nan, np.inf, -1e30, -1, 0, 0.3, 1], (3000, 48))
    assert set(cloudhop.policy(name)(junk)) <= {0, 1, 2}


def test_random_follows_its_seed():
    draws = [cloudhop.policy("random", seed=seed)(np.zeros((3000, 48))) for seed in (1, 1, 2)]
    assert (draws[0] == draws[1]).all()
    assert np.mean(draws[0] == draws[2]) == pytest.approx(1 / 3, abs=0.04)
