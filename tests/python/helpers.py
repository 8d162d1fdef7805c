"""What several test files need."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from gymnasium.vector import AutoresetMode

import cloudhop

ROOT = Path(__file__).parent.parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
IDS = ["CloudHop-v0", "CloudHopHard-v0", "CloudHopTiles-v0"]
MODES = [*AutoresetMode]
COMMAND = [sys.executable, "-m", "cloudhop"]


def assert_same(ours, theirs):
    """Equal in value, type and shape, through tuples, dicts and object arrays."""
    assert type(ours) is type(theirs)
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert_same(ours[key], theirs[key])
    elif isinstance(ours, tuple | list) or getattr(ours, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(ours, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.tobytes() == theirs.tobytes()
    else:
        assert ours == theirs


def cloudhop_command(*words, **options):
    return subprocess.run(
        [*COMMAND, *map(str, words)], capture_output=True, text=True, check=False, **options
    )


def run_python(code, *arguments, **options):
    """Runs code in a fresh process that must succeed, and returns what it printed."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def hear_ctrl_c():
    """For a child process: one of a background job would otherwise inherit that it is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def random_mlp(seed, sizes=(48, 16, 3), activation="tanh"):
    random = np.random.default_rng(seed)
    shapes = zip(sizes[1:], sizes, strict=False)
    layers = [(random.normal(size=shape), random.normal(size=shape[0])) for shape in shapes]
    return cloudhop.Mlp(layers, activation)


def play_alone(env, level, act, seed=0):
    """One episode in a single environment, as (level, height, steps, outcome)."""
    observation, info, steps = env.reset(seed=seed, options={"level": int(level)})[0], {}, 0
    while not info:
        observation, _, _, _, info = env.step(act(observation))
        steps += 1
    return info["level"], info["height"], steps, info["outcome"]


def shipped_network():
    """The built-in `ppo`, which plays well."""
    return cloudhop.Mlp.load(Path(cloudhop.__file__).parent / "policies" / "ppo.safetensors")


def softmax(logits):
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
