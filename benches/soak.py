"""Ten billion steps, checking that memory stays flat and observations stay in their space."""

import argparse
import resource
import sys

import gymnasium as gym
import numpy as np

import cloudhop

COUNT = 16_384

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=float, default=1e10)
calls = int(parser.parse_args().steps // COUNT)

envs = gym.make_vec("CloudHop-v0", COUNT, time_limit=None)
envs.set_rules(range(0, COUNT, 2), **gym.spec("CloudHopHard-v0").kwargs | {"cloud_width": 60})
observations = envs.reset(seed=0)[0]
table = np.random.default_rng(0).integers(3, size=(251, COUNT), dtype=np.int8)
expert, peaks, sampled = cloudhop.policy("expert"), [], 0
for call in range(calls):
    # A few games climb for ever, while the rest die and restart.
    actions = table[call % len(table)]
    actions[:16] = expert(observations[:16])
    observations = envs.step(actions)[0]
    if call % 97 == 0:
        sampled += COUNT
        if not envs.observation_space.contains(observations):
            sys.exit(f"an observation left its space at call {call}")
    if call in (calls // 10, calls - 1):
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)

print(f"{calls * COUNT:,} steps; {sampled:,} observations checked")
print(f"the highest chick is at {envs.chick.best.max() / 1e4:,.0f} km")
print(f"peak memory after a tenth and at the end: {peaks[0]:,} and {peaks[1]:,} KiB")
if peaks[1] > 1.01 * peaks[0]:
    sys.exit("memory grew")
