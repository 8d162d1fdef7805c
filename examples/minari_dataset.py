"""Records expert play as a Minari dataset, then loads it and replays every episode."""

import argparse

import gymnasium as gym
import minari
import numpy as np

import cloudhop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=20)
parser.add_argument("--id", default="cloudhop/expert-v0")
args = parser.parse_args()

env, expert = minari.DataCollector(gym.make("CloudHop-v0")), cloudhop.policy("expert")
for _ in range(args.episodes):
    observation, over = env.reset()[0], False
    while not over:
        observation, _, terminated, truncated, _ = env.step(expert(observation))
        over = terminated or truncated
env.create_dataset(
    args.id, algorithm_name="expert", description="The built-in expert of Cloud Hop."
)

dataset = minari.load_dataset(args.id)
replay = dataset.recover_environment()
for episode, metadata in zip(
    dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True
):
    observations = [replay.reset(seed=int(metadata["seed"]))[0]]
    observations += [replay.step(action)[0] for action in episode.actions]
    np.testing.assert_array_equal(observations, episode.observations)
print(f"{dataset.total_episodes} episodes and {dataset.total_steps} steps replay exactly")
