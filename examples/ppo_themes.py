"""The PPO of ppo.py with a convolutional network for CloudHopThemes-v0, small enough for one core.

cd examples
python ppo_themes.py --num-levels 10 --out "themes/step{step}.pt"
cloudhop eval "themes/step{step}.pt" --load ppo_themes:load --env CloudHopThemes-v0
"""

import argparse
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import ppo
import torch
from torch import Tensor, nn
from torch.nn import functional

import cloudhop

ENV_ID, EPISODES = "CloudHopThemes-v0", 64
LUMA = torch.tensor([[0.299], [0.587], [0.114]])
# Takes a pixel to its three colours and twice its luma.
CHANNELS = torch.cat([torch.eye(3), 2 * LUMA], 1)
# The same for 8 pairs of pixels, averaged. One wide product is much faster than many narrow ones.
PAIRS = torch.block_diag(*[CHANNELS.repeat(2, 1) / 4] * 8)


def wrap(columns: Tensor, margin: int) -> Tensor:
    """Joins the side edges, as the board does."""
    return torch.cat([columns[:, -margin:], columns, columns[:, :margin]], 1)


def patches(frames: Tensor) -> Tensor:
    """Shrinks 64 x 64 frames to 16 columns of 16 patches, of 2 x 2 cells each.

    A cell holds its colour less the frame's mean colour, and how far its luma is from the mean,
    since a thing may be lighter or darker than the sky.
    """
    rows = (frames[:, 0::2].short() + frames[:, 1::2]).float()
    cells = (rows.reshape(-1, 48) @ PAIRS).view(-1, 32, 32 * 4)
    cells -= cells.mean(1).view(-1, 32, 4).mean(1).repeat(1, 32)[:, None]
    cells[..., 3::4].abs_().sub_(24)
    cells = cells.clamp_(-80, 80).to(torch.int8)
    # Two cells of four bytes are moved as one word.
    words = cells.view(torch.int64).view(-1, 16, 2, 16).permute(0, 3, 1, 2)
    return wrap(words, 1).contiguous().view(torch.int8)


class Patches(gym.vector.VectorObservationWrapper):
    """Shrinks each frame once, rather than at each of the network's passes over it."""

    def observations(self, observations: np.ndarray) -> np.ndarray:
        return patches(torch.from_numpy(observations)).numpy()


class Agent(nn.Module):
    """Finds things in patches, sums up each column, compares nearby columns, and keeps the
    strongest of each feature across the width, so that a skill learnt at one `x` holds at all."""

    def __init__(self) -> None:
        super().__init__()
        self.things = nn.Conv2d(16, 16, (3, 1))
        self.columns = nn.Linear(16 * 16, 32)
        self.across = nn.Conv2d(32, 64, (9, 1))
        self.head = nn.Sequential(
            nn.LayerNorm(64), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 4)
        )
        nn.init.zeros_(self.head[-1].weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, patches: Tensor) -> Tensor:
        image = patches.float().permute(0, 3, 1, 2)
        things = functional.conv2d(image, self.things.weight / 24, self.things.bias).relu_()
        columns = self.columns(things.permute(0, 2, 3, 1).flatten(2)).relu()
        features = self.across(wrap(columns, 4)[:, :, None].permute(0, 3, 1, 2))
        return self.head(functional.max_pool2d(features, (16, 1)).flatten(1).relu())


class Actor(nn.Module):
    """From frames to the logits of the actions."""

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent

    def forward(self, frames: Tensor) -> Tensor:
        return self.agent(patches(frames))[:, :3]


def load(path: str | Path) -> Actor:
    agent = Agent()
    agent.load_state_dict(torch.load(path))
    return Actor(agent)


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a network on themes with PPO.")
    parser.add_argument("--out", default="themes.pt", help="with {step}, keeps every checkpoint")
    parser.add_argument("--theme", default="level", help="or day, for the game without themes")
    parser.add_argument("--steps", type=float, default=7e5)
    parser.add_argument("--num-levels", type=int, help="train on only this many levels")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    # A shorter horizon than ppo.py's, which makes the first lesson, to land at all, less noisy.
    ppo.GAMMA = 0.96

    keywords: dict[str, Any] = {"theme": args.theme, "num_threads": args.threads}
    envs = Patches(gym.make_vec(ENV_ID, 128, num_levels=args.num_levels, **keywords))
    agent = Agent()

    def checkpoint(steps: int) -> None:
        path = Path(args.out.replace("{step}", str(steps)))
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(agent.state_dict(), path)

    ppo.train(
        agent,
        envs,
        checkpoint,
        steps=int(args.steps),
        seed=args.seed,
        learning_rate=2e-3,
        horizon=16,
        epochs=1,
        batch_size=256,
    )
    print(f"{time.process_time():.0f} s of CPU time")
    seen = range(min(args.num_levels or EPISODES, EPISODES))
    for name, chosen in [("training", {"levels": seen}), ("test", {"episodes": EPISODES})]:
        result = cloudhop.evaluate(Actor(agent), env_id=ENV_ID, **chosen, **keywords)
        print(f"{result.mean:7.1f} m on {name} levels")


if __name__ == "__main__":
    main()
