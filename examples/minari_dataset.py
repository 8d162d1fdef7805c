"""Saves expert play as a Minari dataset, then loads it and replays every episode."""

import argparse

import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

import cloudhop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=20)
parser.add_argument("--id", default="cloudhop/expert-v0")
args = parser.parse_args()

data = cloudhop.trajectories("expert", args.episodes, levels="train")
buffers = []
for trajectory, episode, seed in zip(data, data.episodes, data.seeds.tolist(), strict=True):
    last_step = np.arange(episode["steps"]) == episode["steps"] - 1
    timed_out = episode["outcome"] == cloudhop.Outcome.TIME
    buffers.append(
        EpisodeBuffer(
            **trajectory._asdict(),
            seed=seed,
            options={"level": int(episode["level"])},
            terminations=last_step & ~timed_out,
            truncations=last_step & timed_out,
        )
    )
minari.create_dataset_from_buffers(
    args.id,
    buffers,
    env="CloudHop-v0",
    algorithm_name="expert",
    description="The built-in expert of Cloud Hop.",
)

dataset = minari.load_dataset(args.id)
replay = dataset.recover_environment()
for episode, metadata in zip(
    dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True
):
    observations = [replay.reset(seed=int(metadata["seed"]), options=metadata["options"])[0]]
    observations += [replay.step(action)[0] for action in episode.actions]
    np.testing.assert_array_equal(observations, episode.observations)
print(f"{dataset.total_episodes} episodes and {dataset.total_steps} steps replay exactly")
