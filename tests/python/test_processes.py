"""Threads, forks, signals and caps on memory."""

import multiprocessing
import signal
import subprocess
import sys
import sysconfig
import threading
import time

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import assert_same, hear_ctrl_c, run_python

LARGE = 40_000
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and RLIMIT_AS")
START_METHODS = [
    method for method in ("fork", "spawn") if method in multiprocessing.get_all_start_methods()
]


def started(count=LARGE, **keywords):
    envs = gym.make_vec("CloudHop-v0", count, **keywords)
    envs.reset(seed=0)
    return envs


def play(envs, steps=30):
    for step in range(steps):
        observations = envs.step((np.arange(envs.num_envs) + step // 5) % 3)[0]
    return observations


@pytest.mark.parametrize(("count", "keywords"), [(LARGE, {}), (300, {"obs_type": "rgb"})])
def test_any_thread_count_gives_the_same_bits(count, keywords):
    expected = play(started(count, num_threads=1, **keywords))
    for threads in (2, 7):
        assert_same(play(started(count, num_threads=threads, **keywords)), expected)


@posix
def test_an_env_that_has_used_its_threads_steps_and_is_dropped_in_a_forked_child():
    code = """
import gc, os, gymnasium as gym, numpy as np, cloudhop
envs, spare = (gym.make_vec("CloudHop-v0", 40_000, num_threads=3) for _ in range(2))
for env in (envs, spare):
    env.reset(seed=0)
    env.step(np.ones(40_000, int))
del env
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
del spare
gc.collect()
print(sum(envs.step(np.zeros(40_000, int))[0].sum() for _ in range(20)), flush=True)
"""
    in_child, in_parent = run_python(code).split()
    assert in_child == in_parent


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", START_METHODS)
def test_async_vector_env_and_pools(method):
    envs = gym.make_vec("cloudhop:CloudHop-v0", 2, "async", vector_kwargs={"context": method})
    ours = gym.make_vec("CloudHop-v0", 2)
    assert_same(envs.reset(seed=[1, 2]), ours.reset(seed=[1, 2]))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same(pool.apply(play, (ours,)), play(envs))
        assert (
            pool.apply(cloudhop.evaluate, ("greedy", 50)).mean
            == cloudhop.evaluate("greedy", 50).mean
        )
    envs.close()


def in_threads(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_two_threads_on_one_env_take_turns_or_get_a_clear_error():
    envs, twin, actions, outcomes = started(), started(), np.full(LARGE, 2), []

    def job():
        for _ in range(100):
            try:
                outcomes.append(envs.step(actions) and "stepped")
            except RuntimeError as error:
                outcomes.append(str(error).partition(":")[0])

    in_threads(job, job)
    assert set(outcomes) <= {"stepped", "this environment is in use by another thread"}
    for _ in range(outcomes.count("stepped")):
        twin.step(actions)
    assert envs.get_state() == twin.get_state()


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has its lock")
def test_free_threaded_python_survives_a_list_that_changes_during_a_step():
    code = """
import contextlib, sys, threading, gymnasium as gym, cloudhop
envs, actions, done = gym.make_vec("CloudHop-v0", 4096), [], threading.Event()
envs.reset()
def refill():
    while not done.is_set():
        actions[:] = []
        actions[:] = [2] * 4096
threading.Thread(target=refill).start()
for _ in range(500):
    with contextlib.suppress(ValueError):
        envs.step(actions)
done.set()
print(sys._is_gil_enabled())
"""
    assert run_python(code).strip() == "True"


def test_another_env_steps_while_one_is_in_its_step():
    busy, other, overlaps = started(200_000, num_threads=1), started(10), []
    actions = np.ones(200_000, np.uint8)

    def keep_busy():
        deadline = time.monotonic() + 60
        while not overlaps and time.monotonic() < deadline:
            busy.step(actions)
        overlaps.append(False)

    def watch():
        while not overlaps:
            other.step([1] * 10)
            try:
                busy._batch.begun  # noqa: B018
            except RuntimeError:
                overlaps.append(True)

    in_threads(keep_busy, watch)
    assert overlaps[0]


@linux
def test_threads_sleep_between_steps():
    code = """
import pathlib, time, gymnasium as gym, numpy as np, cloudhop
envs = gym.make_vec("CloudHop-v0", 40_000, num_threads=3)
envs.reset()
envs.step(np.ones(40_000, int))
time.sleep(2)
stats = [(task / "stat").read_text().split() for task in pathlib.Path("/proc/self/task").iterdir()]
print(*(fields[2] for fields in stats if fields[1].startswith("(cloudhop-")))
"""
    assert run_python(code).split() == ["S", "S"]


@posix
@pytest.mark.parametrize(
    "call",
    [
        "cloudhop.evaluate('expert', 2, time_limit=1e9)",
        "cloudhop.evaluate('expert', 5_000_000)",
        "cloudhop.evaluate(cloudhop.policy('expert'), 2, time_limit=1e9)",
        "cloudhop.evaluate('solver', 100_000)",
        r"cloudhop.solve(map='..=......\n' * 50_000 + '@........\n#########', time_limit=None)",
    ],
)
def test_ctrl_c_ends_a_long_call(call):
    code = f"import cloudhop\nprint(flush=True)\ntry: {call}\n"
    code += "except KeyboardInterrupt: print('stopped')"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=20)[0].strip() == "stopped"
        finally:
            process.kill()


CAPPED = """
import resource, gymnasium as gym, numpy as np, cloudhop
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (500 << 20),) * 2)
try:
    {}
except Exception as error:
    print(type(error).__name__, error)
"""


@linux
@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("gym.make_vec('CloudHop-v0', 2**24 + 1)", "ValueError num_envs"),
        ("gym.make_vec('CloudHop-v0', 2**24)", "MemoryError"),
        (
            "gym.make_vec('CloudHop-v0', 5000, obs_type='rgb', image_size=(600, 360)).reset()",
            "MemoryError",
        ),
        (
            "e = gym.make_vec('CloudHop-v0', 5000, render_mode='rgb_array'); e.reset(); e.render()",
            "MemoryError",
        ),
        ("cloudhop.level(0, 1e12)", "ValueError up_to"),
        ("cloudhop.solve(0, time_limit=1e9)", "ValueError solve"),
        ("cloudhop.evaluate('random', 10**9)", "ValueError episodes"),
        ("cloudhop.evaluate('random', levels=range(10**12))", "ValueError the number of levels"),
        ("cloudhop.evaluate(['random'] * 2000, 10**6)", "ValueError policies"),
        ("gym.make_vec('CloudHop-v0', 2).set_levels(range(10**12))", "MemoryError"),
        ("gym.make('CloudHopTiles-v0', map='.........\\n' * 10**6)", "ValueError map: line 100001"),
        ("cloudhop.Mlp.from_flat([0.0], [10**9, 10**9])", "ValueError sizes"),
    ],
)
def test_limits_refuse_under_a_cap_on_memory(call, error):
    assert run_python(CAPPED.format(call)).startswith(error)


@linux
def test_a_game_takes_at_most_512_bytes():
    code = """
import gymnasium as gym, cloudhop
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * __import__("mmap").PAGESIZE
before = resident()
envs = gym.make_vec("CloudHop-v0", 1_000_000)
print((resident() - before) / 1e6)
"""
    assert 100 < float(run_python(code)) <= 512


SQUEEZED = """
import ctypes, resource, sys, gymnasium as gym, numpy as np, cloudhop
count = 300_000
envs = gym.make_vec("CloudHop-v0", count, num_threads=1, autoreset_mode="SameStep", time_limit=0.05)
envs.reset(seed=0)
ones, some = np.ones(count, int), envs.get_state(range(0, count, 999))
states, seeds = some[:1] * count, [*range(count)]
for spare in (0, 1, 3, 8, 20):
    ctypes.CDLL(None).malloc_trim(0)
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), -1))
    try:
        kept = eval(sys.argv[1])
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        assert envs.get_state(range(0, count, 999)) == some
        print("refused")
    else:
        break
"""


@linux
@pytest.mark.parametrize(
    "call",
    [
        "envs.get_state()",
        "envs.set_state(states)",
        "envs.set_rules(gravity=1400)",
        "envs.reset(seed=seeds)",
        "envs.step(ones)",
        "[envs.chick for _ in range(9)]",
        "cloudhop.level(0, 1e7)",
        "cloudhop.evaluate('random', 10**6)",
    ],
)
def test_short_of_memory_a_call_raises_and_changes_nothing(call):
    assert run_python(SQUEEZED, call).startswith("refused")
