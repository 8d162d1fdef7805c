"""cloudhop.jax against gym.make, under JAX's transformations, and with bad input."""

import copy
import dataclasses
import pickle
from functools import cache, partial

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint
import pytest
from gymnax import wrappers
from gymnax.environments.environment import Environment
from gymnax.experimental.rollout import RolloutWrapper

import cloudhop
import cloudhop.jax
from cloudhop import Outcome
from cloudhop.jax import level_ids, level_words, native
from helpers import assert_same, run_python

KEY = jax.random.key(0)
# An error in a compiled call arrives as either, depending on when JAX waits for the result.
REFUSED = (jax.errors.JaxRuntimeError, ValueError)
SMALL = {"image_size": (20, 12)}
ALL_IDS = [name for name in gym.registry if name.startswith("CloudHop")]

make = cache(cloudhop.jax.make)


def keys_of(seeds):
    return jax.vmap(jax.random.key)(jnp.asarray(seeds))


def random_actions(env, *shape):
    """Held for a few steps, so that some games get far."""
    held = np.random.default_rng(0).integers(env.num_actions, size=(shape[0], *shape[1:]))
    return np.repeat(held, 3, 0)[: shape[0]].astype(np.int32)


def rollout(env, state, keys, actions, params=None):
    """One game's last state, and each step's results."""

    def step(state, inputs):
        observation, state, *rest = env.step(inputs[0], state, inputs[1], params)
        return state, (observation, *rest)

    return jax.lax.scan(step, state, (keys, actions))


def assert_trees_equal(ours, theirs):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for pair in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert_same(*map(np.asarray, pair))


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        *((env_id, {}) for env_id in ALL_IDS),
        ("CloudHop-v0", {"repeat_action_probability": 0.5, "frame_skip": 3, "gravity": 1200}),
        ("CloudHop-v0", {"start_level": 2**40, "num_levels": 5, "max_episode_steps": 9}),
        ("CloudHopHard-v0", {"flash_ticks": 8, "rule_sets": "varied", "frame_stack": 3}),
        ("CloudHop-v0", {"obs_type": "grayscale", "frame_stack": 2, **SMALL}),
        ("CloudHopThemes-v0", {"channels_first": True, "frame_stack": 2, "flash_ticks": 9}),
        ("CloudHopTiles-v1", {"map": ("gray", "stomp", "gap"), "auto_jump": False}),
        ("CloudHopTiles-v1", {"map": ("storms", "wrap"), "obs_type": "rgb", **SMALL}),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_equals_gym_make_through_many_episodes(env_id, keywords):
    keywords = {"time_limit": 3.0} | keywords
    env, params = make(env_id, **keywords)
    games, steps = 70, 100
    seeds = np.arange(games * (steps + 1)).reshape(games, -1)
    actions = random_actions(env, steps, games).T

    def play(seeds, actions):
        first, state = env.reset(jax.random.key(seeds[0]), params)
        return first, rollout(env, state, keys_of(seeds[1:]), actions, params)[1]

    firsts, played = jax.device_get(jax.jit(jax.vmap(play))(seeds, actions))
    observations, rewards, terminated, truncated, info = played
    twin, outcomes = gym.make(env_id, **keywords), set()
    assert env.observation_space(params).shape == twin.observation_space.shape
    for game in range(0, games, 3):
        observation, started = twin.reset(seed=int(seeds[game, 0]))
        assert_same(firsts[game], observation)
        for step in range(steps):
            at = game, step
            observation, reward, *flags, ended = twin.step(actions[at])
            assert_same(info["final_observation"][at], observation)
            assert (rewards[at], terminated[at], truncated[at]) == (np.float32(reward), *flags)
            assert level_ids(info["level"][at]) == started["level"]
            # Gymnasium's own TimeLimit ends an episode with an empty info.
            if ended:
                assert info["height"][at] == np.float32(ended["height"])
                assert info["outcome"][at] == ended["outcome"]
            if any(flags):
                outcomes.add(info["outcome"][at])
                observation, started = twin.reset(seed=int(seeds[game, step + 1]))
            assert_same(observations[at], observation)
    assert Outcome.TIME in outcomes


@pytest.mark.parametrize("env_id", ["CloudHop-v0", "CloudHopHard-v0", "CloudHopVaried-v0"])
def test_the_solvers_climb_replays_to_its_height(env_id):
    env, level = make(env_id)[0], 2**62 + 5
    best = cloudhop.solve(level, env_id=env_id)
    state, keys = env.reset_to_level(KEY, level)[1], jax.random.split(KEY, len(best.actions))
    *_, info = rollout(env, state, keys, best.actions)[1]
    assert info["height"][-1] == np.float32(best.height) > 1000
    assert set(level_ids(info["level"])) == {level}


def test_death_on_the_last_step_is_not_a_time_out():
    env, params = make()
    state, keys = env.reset(KEY)[1], jax.random.split(KEY, 300)
    actions = random_actions(env, 300)
    death = int(rollout(env, state, keys, actions)[1][2].argmax()) + 1

    def flags(limit):
        limited = params.replace(max_steps_in_episode=limit)
        _, _, terminated, truncated, _ = rollout(env, state, keys, actions, limited)[1]
        return jnp.stack([terminated, truncated])[:, death - 2 : death]

    at_death, before = jax.vmap(flags)(jnp.array([death, death - 1])).tolist()
    assert at_death == [[False, True], [False, False]]
    assert before == [[False, False], [True, False]]


def test_params_can_lengthen_an_episode():
    env, params = make(time_limit=1)
    assert params.max_steps_in_episode == 15
    longer = params.replace(max_steps_in_episode=40)
    keys = jax.random.split(KEY, 50)
    truncated = rollout(env, env.reset(KEY)[1], keys, jnp.ones(50, int), longer)[1][3]
    assert np.flatnonzero(truncated).tolist() == [39]
    assert make(time_limit=None)[1].max_steps_in_episode == 2**31 - 1


def test_a_key_stands_for_its_seed():
    env, twin = make()[0], gym.make("CloudHop-v0")
    wide = jax.random.wrap_key_data(np.array([3, 9], np.uint32))
    for key, seed in [(jax.random.PRNGKey(7), 7), (wide, 3 * 2**32 + 9)]:
        assert_same(np.asarray(env.reset(key)[0]), twin.reset(seed=seed)[0])
    others = [env.reset(jax.random.key(seed, impl="rbg"))[0] for seed in (1, 1, 2)]
    assert (others[0] == others[1]).all()
    assert (others[0] != others[2]).any()


def test_levels_are_training_levels():
    env, keys = make()[0], jax.random.split(KEY, 2000)
    info = jax.vmap(env.step)(keys, jax.vmap(env.reset)(keys)[1], jnp.ones(2000, int))[-1]
    assert 0.99e9 < level_ids(info["level"]).max() < 1e9


def test_level_ids_keep_all_their_bits():
    env, twin = make()[0], gym.make("CloudHop-v0")
    ids = [5, 2**31, 2**32 + 5, 2**63 - 1]
    expected = np.stack([twin.reset(options={"level": level})[0] for level in ids])
    reset = jax.jit(jax.vmap(lambda level: env.reset_to_level(KEY, level)[0]))
    for kind in int, np.int64, np.uint64:
        assert_same(np.stack([env.reset_to_level(KEY, kind(level))[0] for level in ids]), expected)
    assert_same(np.asarray(reset(level_words(ids))), expected)
    assert_same(np.asarray(reset(jnp.array(ids[:1]))), expected[:1])
    assert_same(np.asarray(reset(np.array(ids[:2], np.uint32))), expected[:2])
    with jax.enable_x64():
        assert_same(np.asarray(reset(np.array(ids))), expected)
    assert level_ids(level_words(ids)).tolist() == ids


@pytest.mark.parametrize("level", [-1, 2**63, 1.5, True, jnp.int32(-1), jnp.float32(1), [1, 2]])
def test_a_bad_level_is_refused(level):
    with pytest.raises((*REFUSED, TypeError), match="level must be"):
        jax.block_until_ready(make()[0].reset_to_level(KEY, level))


def test_vmap_does_not_cut_numpy_integers():
    env, wide = make()[0], np.array([1, 2**32 + 1])
    with pytest.raises(ValueError, match="level_words"):
        jax.vmap(jax.vmap(partial(env.reset_to_level, KEY)))(wide[None])
    with pytest.raises(ValueError, match="action"):
        jax.vmap(partial(env.step, KEY, env.reset(KEY)[1]))(wide)


def test_a_level_beyond_the_maps_is_refused():
    with pytest.raises(REFUSED, match="level must be from 0 to 0, not 1"):
        jax.block_until_ready(make(map="gap")[0].reset_to_level(KEY, 1))


def test_nested_vmap_equals_games_played_alone():
    env = make(repeat_action_probability=0.25)[0]
    keys, actions = jax.random.split(KEY, (3, 50, 120)), random_actions(env, 120, 50, 3).T

    def play(keys, actions):
        return rollout(env, env.reset(keys[0])[1], keys, actions)

    together, alone = jax.jit(jax.vmap(jax.vmap(play)))(keys, actions), jax.jit(play)
    for at in (0, 0), (1, 14), (2, 49):
        assert_trees_equal(
            jax.tree.map(lambda x, at=at: x[at], together), alone(keys[at], actions[at])
        )


def test_an_old_state_is_left_as_it_was_and_branches():
    env = make()[0]
    state = env.reset(KEY)[1]
    before = jax.tree.map(np.array, state)

    @jax.jit
    def branches(state):
        return [env.step(KEY, state, action)[0] for action in (0, 2, 0)]

    left, right, again = branches(state)
    assert (left == again).all()
    assert left[4] < 0 < right[4]
    shared = jax.vmap(env.step, (None, None, 0))(KEY, state, jnp.array([0, 2]))[0]
    assert (shared == jnp.stack([left, right])).all()
    assert_trees_equal(state, before)


def test_while_loop_and_cond_play_each_game_to_its_end():
    env, levels = make()[0], np.arange(20)

    def height(level):
        def step(carry):
            state, total, _ = carry
            steer = [partial(env.step_env, KEY, state, action) for action in (0, 2)]
            _, state, reward, over, _ = jax.lax.cond(state.time % 8 < 6, *steer)
            return state, total + reward, over

        start = env.reset_to_level(KEY, level)[1], 0.0, False
        state, total, _ = jax.lax.while_loop(lambda carry: ~carry[2], step, start)
        return state.time, total, env.is_terminated(state)

    steps, totals, over = jax.jit(jax.vmap(height))(levels)
    twin = gym.make("CloudHop-v0", time_limit=None)
    for level in levels:
        twin.reset(options={"level": level})
        time, info = 0, {}
        while not info:
            time, info = time + 1, twin.step(0 if time % 8 < 6 else 2)[-1]
        assert (steps[level], over[level]) == (time, True)
        assert totals[level].item() == pytest.approx(info["height"], rel=1e-5)


def test_a_checkpoint_continues_in_another_process(tmp_path):
    keywords = {"frame_stack": 2, "repeat_action_probability": 0.5}
    env, keys = make(**keywords)[0], jax.random.split(KEY, 20)
    state = rollout(env, env.reset(KEY)[1], keys, random_actions(env, 20))[0]
    with orbax.checkpoint.StandardCheckpointer() as saver:
        saver.save(tmp_path / "state", state)
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    code = """
import jax, orbax.checkpoint, pickle, sys
env, key = pickle.load(open(sys.argv[1] + "/env", "rb")), jax.random.key(1)
state = orbax.checkpoint.StandardCheckpointer().restore(sys.argv[1] + "/state", env.reset(key)[1])
print(env.step(key, state, 2)[0].tolist())
"""
    assert run_python(code, tmp_path).strip() == str(env.step(KEY, state, 2)[0].tolist())


def test_games_sharded_over_devices_equal_those_on_one():
    code = """
import jax
jax.config.update("jax_num_cpu_devices", 2)
import cloudhop.jax
env = cloudhop.jax.make()[0]
def play(key):
    def step(state, key):
        observation, state, *_ = env.step(key, state, jax.random.randint(key, (), 0, 3))
        return state, observation.sum()
    return jax.lax.scan(step, env.reset(key)[1], jax.random.split(key, 200))[1]
keys, games = jax.random.split(jax.random.key(0), 512), jax.P("games")
mesh = jax.sharding.Mesh(jax.devices(), "games")
sharded = jax.shard_map(jax.vmap(play), mesh=mesh, in_specs=games, out_specs=games)
print((jax.device_get(jax.jit(sharded)(keys)) == jax.device_get(jax.vmap(play)(keys))).all())
"""
    assert run_python(code).strip() == "True"


def test_the_path_of_accelerators_gives_the_same(monkeypatch):
    """The callback's body is run outside the computation, as it is beside a GPU's."""
    env, keys = make()[0], jax.random.split(KEY, (2, 5))
    rows = jax.vmap(jax.vmap(env.reset))(keys)[1].row
    arguments = rows, jnp.ones((2, 5), int), jnp.eye(2, 5, dtype=bool), jax.random.key_data(keys)
    one_game = [array[0, 0] for array in arguments]
    monkeypatch.setattr(jax, "pure_callback", lambda body, *_, **__: body(*arguments))
    crossed = native.through_host(env._step_and_restart, *one_game)
    assert_trees_equal(crossed, jax.vmap(jax.vmap(env._step_and_restart))(*arguments))


def test_a_finished_game_stays_as_it_is_in_step_env():
    env = make(obs_type="rgb", channels_first=True, **SMALL)[0]
    state, step, over = env.reset(KEY)[1], partial(env.step_env, KEY), False
    while not over:
        last, state, _, over, _ = step(state, 0)
    step(env.reset(jax.random.key(1))[1], 0)
    observation, after, reward, over, _ = step(state, 2)
    assert_trees_equal((observation, after.row), (last, state.row))
    assert (reward, over) == (0, True)


def test_an_id_brings_its_own_levels_and_stack(monkeypatch):
    own = {"start_level": 7, "num_levels": 1, "frame_stack": 2}
    spec = dataclasses.replace(gym.spec("CloudHop-v0"), id="Mine-v0", kwargs=own)
    monkeypatch.setitem(gym.registry, "Mine-v0", spec)
    observation = cloudhop.jax.make("Mine-v0")[0].reset(KEY)[0]
    assert_same(np.asarray(observation), gym.make("Mine-v0").reset()[0])


def test_get_obs_and_render_show_the_state():
    keywords = {"frame_stack": 2, "render_mode": "rgb_array"}
    env, twin = make(**keywords)[0], gym.make("CloudHop-v0", **keywords)
    observation, state, *_ = env.step(KEY, env.reset(KEY)[1], 2)
    twin.reset(seed=0)
    twin.step(2)
    assert (env.get_obs(state) == observation).all()
    assert_same(np.asarray(env.render(state)), twin.render())
    assert env.state_space().contains(state)


def test_gradients_pass_by_a_step():
    env = make()[0]

    def loss(weight):
        observation, state = env.reset(KEY)
        return weight * env.step(KEY, state, (weight * observation[0] > 0).astype(int))[2]

    assert jax.grad(loss)(2.0) == loss(1.0) > 0


def test_gymnax_wrappers():
    env, params = make("CloudHop-v0", obs_type="rgb", time_limit=1, **SMALL)
    assert isinstance(env, Environment)
    flat = wrappers.FlattenObservationWrapper(wrappers.StickyActionWrapper(env, 0.5))
    logged, keys = wrappers.LogWrapper(flat), jax.random.split(KEY, 15)
    observations, *_, info = rollout(logged, logged.reset(KEY)[1], keys, jnp.ones(15, int))[1]
    assert observations.shape == (15, *flat.observation_space(params).shape) == (15, 720)
    assert info["returned_episode_lengths"][-1] == 15
    assert info["returned_episode_returns"][-1].item() == pytest.approx(
        float(info["height"][-1]), rel=1e-5
    )

    single = wrappers.GymnaxToGymWrapper(env, params)
    assert np.asarray(single.step(1)[0]) in single.observation_space
    vector = wrappers.GymnaxToVectorGymWrapper(env, 4, params)
    assert np.asarray(vector.step(vector.action_space.sample())[0]) in vector.observation_space
    dm_env = wrappers.GymnaxToDmEnvWrapper(env)
    assert dm_env.step(KEY, dm_env.reset(KEY), 1).reward > 0
    assert not wrappers.LegacyStepAPIWrapper(env).step(KEY, env.reset(KEY)[1], 1)[3]
    assert RolloutWrapper(env=copy.deepcopy(env)).batch_rollout(keys, None)[-1].min() > 0


@pytest.mark.parametrize(
    "action", [3, -1, 257, 2**32 + 1, np.int64(2**32 + 1), jnp.uint32(2**32 - 1), 1.0, True, [1]]
)
def test_a_bad_action_is_refused(action):
    env = make()[0]
    with pytest.raises((*REFUSED, TypeError), match="action"):
        jax.block_until_ready(env.step(KEY, env.reset(KEY)[1], action))


def test_one_bad_action_in_a_compiled_batch_is_refused():
    env, keys = make()[0], jax.random.split(KEY, 100)
    states, step = jax.vmap(env.reset)(keys)[1], jax.jit(jax.vmap(env.step))
    with pytest.raises(REFUSED, match="action 256 is not from 0 to 2"):
        jax.block_until_ready(step(keys, states, jnp.ones(100, int).at[99].set(256)))
    with jax.enable_x64(), pytest.raises(REFUSED, match="action"):
        jax.block_until_ready(step(keys, states, jnp.full(100, 2**32 + 1)))


def test_a_state_of_the_wrong_form_is_refused():
    env = make()[0]
    batch = jax.vmap(env.reset)(jax.random.split(KEY, 2))[1]
    for state in batch, make(map="gap")[0].reset(KEY)[1], make(frame_stack=2)[0].reset(KEY)[1]:
        with pytest.raises(ValueError, match="a state is of one game"):
            env.step(KEY, state, 1)


@pytest.mark.parametrize(
    "keywords",
    [{}, {"env_id": "CloudHopThemes-v0", "rule_sets": "varied"}, {"map": ("gray", "storms")}],
    ids=str,
)
def test_a_damaged_row_is_refused_or_harmless(keywords):
    env, random = make(**keywords)[0], np.random.default_rng(0)
    keys, actions = jax.random.split(KEY, 12), random_actions(env, 12)
    play = jax.jit(lambda state: rollout(env, state, keys, actions))
    state = play(env.reset(KEY)[1])[0]
    size, space = len(state.row), env.observation_space()
    rows = [np.zeros(size), np.full(size, 2**32 - 1), *random.integers(2**32, size=(20, size))]
    for word in range(size):
        for flip in random.integers(2**32), 1 << random.integers(32), 1 << 31:
            rows.append(np.asarray(state.row) ^ (np.arange(size) == word) * flip)
    messages = set()
    for row in rows:
        try:
            observations, rewards, *_ = jax.device_get(play(state.replace(row=row.astype("u4")))[1])
        except REFUSED as error:
            messages.add(str(error))
        else:
            assert space.low <= observations.min() <= observations.max() <= space.high
            assert np.isfinite(rewards).all()
    assert all("state" in message for message in messages), messages


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"gravty": 1}, "gravty"), ({"num_levels": 0}, "num_levels"), ({"gravity": 1}, "gravity")],
)
def test_bad_keywords_are_refused_at_make(keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        cloudhop.jax.make(**keywords)


def test_importing_cloudhop_does_not_import_jax():
    assert run_python("import sys, cloudhop; print('jax' in sys.modules)").strip() == "False"
