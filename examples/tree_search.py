"""A beam search over snapshots, with each depth's children stepped as one batch."""

import argparse

import gymnasium as gym
import numpy as np

import cloudhop

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--level", type=int, default=42)
parser.add_argument("--seconds", type=float, default=60)
args = parser.parse_args()

BEAM = 200
envs = gym.make_vec(
    "CloudHop-v0",
    3 * BEAM,
    autoreset_mode="Disabled",
    freeze_finished=True,
    time_limit=args.seconds,
)
envs.reset(options={"level": args.level})
actions, parents, tree = np.tile([0, 1, 2], BEAM), np.zeros(BEAM, int), []
while True:
    _, _, terminated, truncated, _ = envs.step(actions)
    x, y, vy, best = envs.chick
    tree.append(parents.repeat(3))
    if (terminated | truncated).all():
        break
    # Rank by the height of the present arc's peak, and keep one child for each distinct position.
    distinct = np.unique(np.stack([x, y, vy], 1), axis=0, return_index=True)[1]
    peaks = np.where(terminated, -np.inf, y + vy**2 / (2 * 1500))[distinct]
    parents = np.resize(distinct[np.argsort(-peaks)], BEAM)
    envs.set_state(envs.get_state(parents.repeat(3)))

plan, node = [], best.argmax()
for parent_of in reversed(tree):
    plan.insert(0, actions[node])
    node = parent_of[node]

env = gym.make("CloudHop-v0", time_limit=args.seconds)
env.reset(options={"level": args.level})
height = sum(float(env.step(action)[1]) for action in plan)
possible = cloudhop.solve(args.level, time_limit=args.seconds).height
print(f"The plan climbs {height:.1f} m of a possible {possible:.1f} m")
