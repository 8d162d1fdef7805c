"""`evaluate` against playing the same levels one by one."""

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import PolicyError
from helpers import assert_same, play_alone, random_mlp, run_python

SHORT = {"time_limit": 8}


def alone(levels, make_act, **keywords):
    env = gym.make("CloudHop-v0", **SHORT, **keywords)
    return [play_alone(env, level, make_act()) for level in levels]


def chase(observations):
    """Steers for the cloud above."""
    return 1 + np.sign(observations[..., 12]).astype(int)


class Counter:
    """A recurrent policy, whose actions depend on the steps since its episode began."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        steps = np.where(episode_start, 0, 0 if state is None else state + 1)
        return (steps // 5 + chase(observation)) % 3, steps


@pytest.mark.parametrize("policy", ["greedy", "expert", "ppo", chase, random_mlp(0)])
def test_each_level_is_played_once_to_its_end(policy):
    result = cloudhop.evaluate(policy, 40, num_envs=7, **SHORT)
    act = cloudhop.policy(policy)
    assert result.episodes.tolist() == alone(range(10**9, 10**9 + 40), lambda: act)


def test_recurrent_state_starts_afresh_with_each_episode():
    def make_act():
        steps = iter(range(10**6))
        return lambda observation: (next(steps) // 5 + chase(observation)) % 3

    for policy in (Counter(), cloudhop.policy(Counter())):
        assert cloudhop.evaluate(
            policy, levels=range(30), num_envs=4, **SHORT
        ).episodes.tolist() == alone(range(30), make_act)
    with pytest.raises(PolicyError, match="episode_start"):
        cloudhop.policy(Counter())(np.zeros(48))


def test_frames_are_transformed_and_then_stacked_oldest_first():
    network = random_mlp(3, (3 * 20, 16, 3))

    def make_act():
        frames = [np.zeros(20)] * 3
        return lambda observation: (
            frames.append(2 * observation[:20]) or network(np.concatenate(frames[-3:]))
        )

    result = cloudhop.evaluate(
        network,
        levels=range(30),
        num_envs=4,
        frame_stack=3,
        transform=lambda rows: 2 * rows[:, :20],
        **SHORT,
    )
    assert result.episodes.tolist() == alone(range(30), make_act)


def test_pixels():
    def act(pixels):
        return pixels.sum(axis=(-3, -2, -1)) % 3

    pixels = {"obs_type": "rgb", "image_size": (20, 12)}
    table = cloudhop.compare(
        {"sum": act, "expert": "expert"}, levels=range(12), num_envs=5, **pixels, **SHORT
    )
    assert table["sum"].episodes.tolist() == alone(range(12), lambda: act, **pixels)
    assert table["expert"].mean == cloudhop.evaluate("expert", levels=range(12), **SHORT).mean


def test_a_path_and_a_module_load_their_policy(tmp_path):
    random_mlp(0).save(tmp_path / "net.safetensors")
    for named, live in [
        (tmp_path / "net.safetensors", random_mlp(0)),
        ("test_evaluate:chase", chase),
    ]:
        assert (
            cloudhop.evaluate(named, 20).episodes.tolist()
            == cloudhop.evaluate(live, 20).episodes.tolist()
        )


@pytest.mark.parametrize("policy", ["random", "greedy", random_mlp(1)])
def test_no_split_changes_a_bit(policy):
    options = {"deterministic": False, "repeat_action_probability": 0.25, "seed": 3, **SHORT}
    whole = cloudhop.evaluate(policy, 700, num_threads=1, **options).episodes
    splits = [
        {"num_threads": 5},
        {"shard_size": 33},
        {"transform": lambda rows: rows, "num_envs": 50},
    ]
    for split in splits:
        assert (
            cloudhop.evaluate(policy, 700, **split, **options).episodes.tolist() == whole.tolist()
        )
    part = cloudhop.evaluate(policy, levels=whole["level"][::-7], **options)
    assert part.episodes.tolist() == whole[::-7].tolist()
    assert not part.deterministic
    assert (
        cloudhop.evaluate(policy, 700, **options | {"seed": 4}).episodes.tolist() != whole.tolist()
    )


def test_sampling_differs_from_argmax_and_between_plays_of_one_level():
    network = cloudhop.Mlp([(np.zeros((3, 48)), [0, 0.1, 0])])
    assert len(set(cloudhop.evaluate(network, levels=[42] * 50).episodes["steps"])) == 1
    sampled = cloudhop.evaluate(network, levels=[42] * 50, deterministic=False, shard_size=5)
    assert len(set(sampled.episodes["steps"])) > 20
    assert sampled.interval().covers == "episodes"


def test_training_levels_are_distinct_and_follow_the_seed():
    first, again, other = (
        cloudhop.evaluate("random", 5000, levels="train", seed=seed).episodes["level"]
        for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist()
    assert len({*first, *other}) == 10_000
    assert first.max() < 10**9


def test_a_population_is_one_call():
    population = [random_mlp(seed) for seed in range(1000)]
    result = cloudhop.evaluate(population, 16, levels="train", **SHORT)
    assert result.heights.shape == (1000, 16)
    assert result.interval().covers == "runs and levels"
    for member in (0, 500, 999):
        own = cloudhop.evaluate(population[member], 16, levels="train", **SHORT)
        assert_same(result.heights[member], own.episodes["height"])
        assert result.run_means[member] == pytest.approx(own.mean)
        assert (result.episodes["run"][16 * member :][:16] == member).all()


def fails(rows):
    raise KeyError("lost")


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        (lambda rows: np.zeros((len(rows), 1), int), {}, "shape"),
        (lambda rows: 1, {}, "shape"),
        (lambda rows: np.full(len(rows), 3), {}, "action 3"),
        (lambda rows: np.full(len(rows), np.nan), {}, "integers"),
        (fails, {}, "KeyError: 'lost'"),
        (random_mlp(0, (47, 3)), {}, r"\(47,\).*\(48,\)"),
        (random_mlp(0, (48, 4)), {}, "4 outputs for 3 actions"),
        (random_mlp(0), {"frame_stack": 2}, "48 inputs.*96"),
        (random_mlp(0), {"transform": lambda rows: rows * np.nan}, "NaN"),
        (
            random_mlp(0, activation="relu"),
            {"transform": lambda rows: np.full_like(rows, 3e38)},
            "logits hold NaN",
        ),
        ("test_evaluate:SHORT", {}, "dict"),
        ("test_evaluate:absent", {}, "absent"),
    ],
)
def test_a_faulty_policy_is_named_with_the_cause(policy, options, cause):
    with pytest.raises(PolicyError, match=f"policy '(mine|test_evaluate:\\w+)': .*{cause}"):
        cloudhop.compare({"fine": "random", "mine": policy}, 10, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time_limit": None}, "max_episode_steps"),
        ({"start_level": 5}, "levels="),
        ({"num_levels": 5}, "levels="),
        ({"episodes": 0}, "episodes"),
        ({"episodes": 3, "levels": [1, 2]}, "does not match"),
        ({"levels": []}, "levels"),
        ({"levels": 5}, "levels"),
        ({"levels": "validation"}, "levels"),
        ({"levels": [-1]}, "levels"),
        ({"env_id": "CartPole-v1"}, "not a Cloud Hop"),
        ({"seed": -1}, "seed"),
        ({"frame_stack": 0}, "frame_stack"),
        ({"determinstic": False}, "determinstic"),
        ({"vec_normalize": True}, "vec_normalize"),
        ({"regret": True, "map": "wrap"}, "regret"),
        ({"policy": "expret"}, "not built in"),
        ({"policy": []}, "at least one run"),
        ({"policy": 3}, "policy"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cloudhop.evaluate(**{"policy": "random"} | options)


def test_another_bound_stands_in_for_the_time_limit():
    assert (
        cloudhop.evaluate("expert", 3, time_limit=None, max_episode_steps=1000)
        .episodes["steps"]
        .tolist()
        == [1000] * 3
    )


def test_ten_million_episodes_with_statistics_fit_in_a_gigabyte():
    pytest.importorskip("resource")
    code = """
import resource, sys, cloudhop
result = cloudhop.evaluate("random", 10_000_000, env_id="CloudHopHard-v0")
assert "10,000,000" in repr(result)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""
    assert int(run_python(code)) < 1e9
