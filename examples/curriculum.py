"""PPO on the hard game with a curriculum: clouds narrow as the agent improves, and the levels on
which it does worst are drawn most often."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from ppo import Agent, train

import cloudhop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=float, default=10e6)
steps = int(parser.parse_args().steps)

ENV_ID, LEVELS, FINAL_WIDTH = "CloudHopHard-v0", np.arange(1000), 32
torch.manual_seed(0)
envs, width = gym.make_vec(ENV_ID, num_envs=1024), 80
agent = Agent(envs)
envs.set_rules(cloud_width=width)
# A quarter of the batch plays the real game throughout.
envs.set_rules(range(256), cloud_width=FINAL_WIDTH)


def adapt(steps_done: int) -> None:
    global width
    result = cloudhop.evaluate(agent.export(), env_id=ENV_ID, levels=LEVELS, cloud_width=width)
    print(f"{steps_done:>12,} steps: {result.mean:7.1f} m on clouds of {width} px")
    if result.mean > 300:
        width = max(FINAL_WIDTH, width - 12)
    envs.set_rules(range(256, 1024), cloud_width=width)
    envs.set_levels(LEVELS, weights=1 / (result.episodes["height"] + 100))


train(agent, envs, adapt, steps=steps, seed=0, learning_rate=2e-3)
print(cloudhop.evaluate(agent.export(), env_id=ENV_ID))
