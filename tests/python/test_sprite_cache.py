"""The cache of sprites changes no pixel, stays small, and survives threads and forks."""

import hashlib
import sys

import gymnasium as gym
import numpy as np
import pytest

from helpers import run_python

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")

# Of version 0.1.0, which made every sprite of a cloud width at once and kept them all.
HASHES = {
    ("rgb", (64, 64)): "1189b03f0d88ca44",
    ("grayscale", (37, 53)): "904d667ce1a7f88e",
    ("rgb", (16, 16)): "002882302c06d5b4",
    ("grayscale", (5, 3)): "a61febc39a0afa6a",
    ("rgb", (599, 359)): "b3e853c02741e636",
}

MANY_WIDTHS = """
import os, sys, threading, gymnasium as gym, numpy as np, cloudhop

def many_widths(size, threads=1):
    envs = gym.make_vec("CloudHopHard-v0", 64, obs_type="rgb", image_size=size, num_threads=threads)
    for game in range(64):
        envs.set_rules([game], cloud_width=57 + game)
    return envs

def play(envs, steps):
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(0, 3, (steps, 64)):
        frames = envs.step(actions)[0]
    return frames

def status(name):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith(name))
"""


def digest(obs_type, size):
    frames, keywords = hashlib.sha256(), {"obs_type": obs_type, "image_size": size}
    endless = gym.make_vec("CloudHopHard-v0", 3, render_mode="rgb_array", **keywords)
    endless.set_rules([0], cloud_width=33)
    endless.set_rules([1], cloud_width=120, start_height=0)
    maps = gym.make_vec(
        "CloudHopTiles-v0", 3, map=["gray", "storms", "climb"], render_mode="rgb_array", **keywords
    )
    for envs in (endless, maps):
        envs.reset(seed=1)
        for step in range(60):
            frames.update(envs.step((np.arange(3) + step // 5) ** 2 // 3 % 3)[0])
        frames.update(np.stack(envs.render()))
    return frames.hexdigest()[:16]


@pytest.mark.parametrize(("obs_type", "size"), HASHES)
def test_pixels_never_change(obs_type, size):
    assert digest(obs_type, size) == HASHES[obs_type, size]


def run(code):
    return run_python(MANY_WIDTHS + code)


@linux
# The last case draws about 200 MB of sprites, and so is the one that empties the cache.
@pytest.mark.parametrize(("size", "steps"), [((1, 1), 150), ((1, 359), 150), ((419, 251), 900)])
def test_memory_is_bounded_and_a_dropped_sprite_comes_back_the_same(size, steps):
    grown = run(f"""
envs = many_widths({size}, threads=2)
first = play(envs, 3).copy()
before = status("VmRSS")
play(envs, {steps})
print(status("VmHWM") - before)
assert (play(envs, 3) == first).all()
""")
    assert int(grown) < 150 << 20


@linux
def test_the_cache_gives_way_under_a_cap_on_memory():
    run("""
import resource
envs = many_widths((299, 179))
first = play(envs, 3).copy()
cap = status("VmSize") + (50 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
play(envs, 60)
assert (play(envs, 3) == first).all()
""")


@linux
def test_a_child_draws_that_was_forked_while_another_thread_made_sprites():
    run("""
import signal, warnings
warnings.simplefilter("ignore", DeprecationWarning)
for size in range(100, 106):
    busy, own = many_widths((size, size), threads=2), many_widths((size, size))
    thread = threading.Thread(target=play, args=(busy, 2))
    thread.start()
    thread.join(0.002)
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(60)
        os.write(writing, play(own, 2).sum().tobytes())
        os._exit(0)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
    assert os.read(reading, 8) == play(own, 2).sum().tobytes()
""")
