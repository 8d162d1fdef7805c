"""Collects batches from the native vector environment with TorchRL."""

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardSum, TransformedEnv, check_env_specs

import cloudhop

# TorchRL resets finished games itself, through `reset_mask`.
envs = gym.make_vec("CloudHop-v0", num_envs=32, autoreset_mode="Disabled", time_limit=10)
env = TransformedEnv(GymWrapper(envs, categorical_action_encoding=True), RewardSum())
check_env_specs(env)
env.set_seed(0)

expert = cloudhop.policy("expert")
actor = TensorDictModule(
    lambda rows: torch.from_numpy(expert(rows)), in_keys=["observation"], out_keys=["action"]
)
collector = Collector(env, actor, frames_per_batch=32 * 150, total_frames=32 * 450)
for batch in collector:
    heights = batch["next", "episode_reward"][batch["next", "done"]]
    print(f"{len(heights)} episodes, mean height {heights.mean():.1f} m")
collector.shutdown()
