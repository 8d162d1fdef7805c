"""Stable-Baselines3's PPO on the native VecEnv, with normalised observations."""

import argparse

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import cloudhop
from cloudhop.sb3 import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=float, default=3e6)
steps = int(parser.parse_args().steps)

env = VecNormalize(make_vec_env("CloudHop-v0", n_envs=256, seed=0), gamma=0.98)
model = PPO(
    "MlpPolicy",
    env,
    n_steps=32,
    batch_size=1024,
    n_epochs=3,
    learning_rate=1e-3,
    gamma=0.98,
    seed=0,
    device="cpu",
)
model.learn(steps)

# A live model brings its VecNormalize statistics along. A saved one needs their file.
print(cloudhop.compare({"random": "random", "sb3": model}))
model.save("sb3_ppo.zip")
env.save("sb3_ppo_statistics.pkl")
print("Again: cloudhop eval sb3_ppo.zip --vec-normalize sb3_ppo_statistics.pkl")
