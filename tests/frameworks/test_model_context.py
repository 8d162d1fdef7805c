"""What an SB3 model brings with it, live or saved, and what an ONNX graph says of itself."""

import base64
import json
import pickle
import sys
import zipfile

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from forms import NETWORK, layers, moments, save_graph, sb3_model
from onnxruntime.quantization import CalibrationDataReader, quantize_static
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_util import make_vec_env as make_separate
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnvWrapper, VecMonitor, VecNormalize

import cloudhop
from cloudhop import PolicyError
from cloudhop.envs import CloudHopEnv
from cloudhop.sb3 import make_vec_env

SHORT = {"time_limit": 8}


def episodes_of(policy, episodes=8, **options):
    return cloudhop.evaluate(policy, episodes, **SHORT | options).episodes.tolist()


class Shaped(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 0.1, *rest


class Halved(gym.Wrapper):
    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        return observation / 2, info

    def step(self, action):
        observation, *rest = self.env.step(action)
        return observation / 2, *rest


class Mirrored(gym.Wrapper):
    def step(self, action):
        return self.env.step(2 - action)


class MirroredEnv(CloudHopEnv):
    def step(self, action):
        return super().step(2 - action)


class Scaling(VecEnvWrapper):
    def __init__(self, env, observations, rewards):
        super().__init__(env)
        self.scales = observations, rewards

    def reset(self):
        return self.venv.reset() * self.scales[0]

    def step_wait(self):
        observations, rewards, *rest = self.venv.step_wait()
        return observations * self.scales[0], rewards * self.scales[1], *rest


def separate(wrapper, **keywords):
    return make_separate("CloudHop-v0", wrapper_class=wrapper, wrapper_kwargs=keywords)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "CloudHop-v0",
        lambda: separate(Shaped),
        lambda: separate(gym.wrappers.NormalizeReward),
        lambda: Scaling(make_vec_env(n_envs=2), 1, 0.1),
        lambda: VecNormalize(make_vec_env(), norm_obs=False),
        lambda: make_vec_env(start_level=5, num_levels=3),
    ],
)
def test_wrappers_that_change_only_rewards_are_no_obstacle(make, tmp_path):
    model = sb3_model(make())
    model.get_env().env_method("set_rules", gravity=1400)
    model.save(tmp_path / "model.zip")
    for form in (model, model.predict, tmp_path / "model.zip"):
        assert episodes_of(form) == episodes_of("ppo")


@pytest.mark.parametrize(
    "make",
    [
        lambda: separate(Halved),
        lambda: separate(
            gym.wrappers.TransformObservation, func=lambda row: row / 2, observation_space=None
        ),
        lambda: VecMonitor(Scaling(make_vec_env(n_envs=2), 0.5, 1)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Monitor")
def test_a_wrapper_of_observations_needs_a_transform(make):
    model = sb3_model(make(), lambda: layers(spread=2.0))
    with pytest.raises(
        PolicyError, match=r"trained under (Halved|TransformObs|Scaling).*transform="
    ):
        episodes_of(model)
    assert episodes_of(cloudhop.policy(model, transform=lambda rows: rows / 2)) == episodes_of(
        "ppo"
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: separate(Mirrored),
        lambda: separate(gym.wrappers.StickyAction, repeat_action_probability=0.05),
        MirroredEnv,
    ],
)
def test_a_wrapper_of_actions_is_refused(make):
    with pytest.raises(PolicyError, match="changes what its actions do"):
        episodes_of(sb3_model(make()), transform=np.positive)


def test_a_transform_beside_normalize_observation_must_say_which_normalises():
    env = separate(gym.wrappers.NormalizeObservation)
    model = sb3_model(env, lambda: layers(*moments(env.envs[0])))
    with pytest.raises(PolicyError, match="both a NormalizeObservation and a transform"):
        episodes_of(model, transform=np.positive)
    told = cloudhop.policy(model, vec_normalize=env.envs[0])
    assert episodes_of(told, transform=np.positive) == episodes_of("ppo")


def test_a_maskable_model_plays_unmasked(tmp_path):
    env = ActionMasker(gym.make("CloudHop-v0"), lambda _: np.ones(3, bool))
    model = sb3_model(env, algorithm=MaskablePPO)
    model.save(tmp_path / "model.zip")
    assert episodes_of(model) == episodes_of(tmp_path / "model.zip") == episodes_of("ppo")


def test_statistics_in_processes_that_have_ended_are_missed():
    env = make_separate(
        "cloudhop:CloudHop-v0",
        wrapper_class=gym.wrappers.NormalizeObservation,
        vec_env_cls=SubprocVecEnv,
    )
    model = sb3_model(env)
    env.close()
    with pytest.raises(PolicyError, match=r"NormalizeObservation.*vec_normalize"):
        episodes_of(model)
    assert episodes_of(model, vec_normalize=False) == episodes_of("ppo")


def test_a_model_of_another_game_is_refused_until_the_call_names_one():
    model, own = sb3_model(make_vec_env("CloudHopHard-v0", frame_skip=2)), {"frame_skip": 2}
    for options in ({}, own):
        with pytest.raises(PolicyError, match="env_id='CloudHopHard-v0', frame_skip=2 "):
            episodes_of(model, **options)
    for options in ({"env_id": "CloudHopHard-v0", **own}, {"env_id": "CloudHop-v0"}):
        assert episodes_of(model, **options) == episodes_of("ppo", **options)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_each_checkpoint_is_paired_with_its_own_statistics(tmp_path, algorithm):
    saving = CheckpointCallback(32, str(tmp_path), save_vecnormalize=True)
    sb3_model(VecNormalize(make_vec_env(n_envs=1)), algorithm=algorithm, callback=saving)
    models = [tmp_path / f"rl_model_{steps}_steps.zip" for steps in (32, 64)]
    files = [tmp_path / f"rl_model_vecnormalize_{steps}_steps.pkl" for steps in (32, 64)]
    table = cloudhop.compare(models, 20, **SHORT)
    for model, file, other in zip(models, files, files[::-1], strict=True):
        own, wrong = (
            episodes_of(
                cloudhop.policy(model, vec_normalize=VecNormalize.load(path, make_vec_env())), 20
            )
            for path in (file, other)
        )
        assert table[str(model)].episodes.tolist() == own != wrong
        assert file.name in repr(table)
    files[0].unlink()
    with pytest.raises(PolicyError, match="vec_normalize"):
        episodes_of(models[0])


def test_the_models_of_a_zoo_run_are_paired_with_the_runs_statistics(tmp_path):
    env = VecNormalize(make_vec_env(), clip_obs=1e6)
    model = sb3_model(env, lambda: layers(*moments(env)))
    (tmp_path / "CloudHop-v0").mkdir()
    (tmp_path / "CloudHop-v0" / "config.yml").touch()
    env.save(tmp_path / "CloudHop-v0" / "vecnormalize.pkl")
    for name in ("CloudHop-v0.zip", "best_model.zip", "rl_model_64_steps.zip"):
        model.save(tmp_path / name)
        assert episodes_of(tmp_path / name) == episodes_of("ppo")
    model.save(tmp_path / "stranger.zip")
    with pytest.raises(PolicyError, match="vec_normalize"):
        episodes_of(tmp_path / "stranger.zip")


class Trap:
    def __reduce__(self):
        return sys.exit, ("this pickle was run",)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in change(members).items():
            archive.writestr(name, contents)


def as_from_another_python(members):
    return members | {"system_info.txt": b"- Python: 3.8.0\n"}


def test_a_zip_loads_only_what_acting_needs(tmp_path):
    class Optimizer(torch.optim.SGD):
        pass

    def trapped(members):
        data = json.loads(members["data"])
        for key in ("lr_schedule", "learning_rate", "clip_range", "ep_info_buffer"):
            data[key] = {":serialized:": base64.b64encode(pickle.dumps(Trap())).decode()}
        return as_from_another_python(members) | {
            "data": json.dumps(data),
            "policy.optimizer.pth": b"",
        }

    model = sb3_model(make_vec_env())
    model.policy_kwargs["optimizer_class"] = Optimizer
    model.save(path := tmp_path / "model.zip")
    rewritten(path, trapped)
    generator = torch.get_rng_state()
    assert episodes_of(path) == episodes_of("ppo")
    assert torch.equal(torch.get_rng_state(), generator)


def test_bytecode_that_acting_needs_is_run_only_by_its_own_python(tmp_path):
    class Rectifier(torch.nn.Module):
        def forward(self, values):
            return values.relu()

    keywords = {"net_arch": [*NETWORK.sizes[1:-1]], "activation_fn": Rectifier}
    sb3_model(make_vec_env(), policy_kwargs=keywords).save(path := tmp_path / "model.zip")
    assert episodes_of(path) == episodes_of("ppo")
    rewritten(path, as_from_another_python)
    with pytest.raises(PolicyError, match=r"compiled by Python 3\.8"):
        episodes_of(path)


def test_a_dqn_explores_at_its_rate_in_each_episodes_own_stream():
    model = sb3_model(make_vec_env(), algorithm=DQN)
    model.exploration_rate = 0.3
    rows = np.random.default_rng(0).uniform(-1, 1, (20_000, 48))
    actions = cloudhop.policy(model, deterministic=False, seed=0)(rows)
    assert np.mean(actions != NETWORK(rows)) == pytest.approx(0.2, abs=0.01)
    first = cloudhop.evaluate(model, 8, deterministic=False, **SHORT)
    assert first.summary()["choice"] == "ε-greedy"
    assert first.episodes.tolist() == episodes_of(model, deterministic=False, num_envs=3)
    assert first.episodes.tolist() != episodes_of(model, deterministic=False, seed=1)


def test_quantized_probabilities_are_sampled_as_probabilities(tmp_path):
    envs = gym.make_vec("CloudHop-v0", 64)
    seen = [envs.reset(seed=0)[0]]
    while len(seen) < 300:
        seen.append(envs.step(NETWORK(seen[-1]))[0])

    class Reader(CalibrationDataReader):
        batches = ({"observations": rows} for rows in seen[::10])

        def get_next(self):
            return next(self.batches, None)

    quantize_static(save_graph(tmp_path / "a.onnx", "Softmax"), tmp_path / "q.onnx", Reader())
    table = cloudhop.compare(["ppo", tmp_path / "q.onnx"], 100, deterministic=False, **SHORT)
    exact, quantized = (result.mean for result in table.values())
    assert quantized == pytest.approx(exact, rel=0.05)


def test_external_weights_are_part_of_a_graph(tmp_path):
    saving = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    path = save_graph(tmp_path / "model.onnx", **saving)
    assert episodes_of(path, out=tmp_path / "out") == episodes_of("ppo")
    with (tmp_path / "weights.bin").open("r+b") as file:
        file.write(b"\1")
    with pytest.raises(FileExistsError, match="another policies"):
        episodes_of(path, out=tmp_path / "out")


def test_onnx_threads_follow_num_threads(tmp_path, monkeypatch):
    threads, session = [], onnxruntime.InferenceSession

    def noting(path, options, *rest):
        threads.append(options.intra_op_num_threads)
        return session(path, options, *rest)

    monkeypatch.setattr(onnxruntime, "InferenceSession", noting)
    episodes_of(save_graph(tmp_path / "model.onnx"), num_threads=3)
    assert threads == [3]
