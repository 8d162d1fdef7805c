"""The PPO of ppo.py with a small convolutional network, from grayscale pixels.

python examples/ppo_pixels.py --out pixels.onnx
cloudhop eval pixels.onnx random --obs-type grayscale --image-size 40,36
"""

import argparse
from typing import Any

import gymnasium as gym
import torch
from ppo import train
from torch import Tensor, nn

import cloudhop

PIXELS: dict[str, Any] = {"obs_type": "grayscale", "image_size": (40, 36)}


class Agent(nn.Module):
    """Finds features with a convolution that wraps round, as the board does, and keeps the
    strongest of each across the width, so that a skill learnt at one `x` holds at all."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = nn.Linear(40, 24)
        self.across = nn.Linear(24 * 19, 48)
        self.head = nn.Sequential(nn.Linear(48, 128), nn.ReLU(), nn.Linear(128, 4))
        nn.init.zeros_(self.head[2].weight)

    def forward(self, pixels: Tensor) -> Tensor:
        image = pixels[..., 0].float().transpose(1, 2)
        columns = self.columns((image - image.mean(1, keepdim=True)) / 32).relu()
        ring = torch.cat([columns[:, -9:], columns, columns[:, :9]], 1)
        weights = self.across.weight.view(48, 1, 19, 24).permute(0, 3, 1, 2)
        features = nn.functional.conv2d(
            ring[:, None].permute(0, 3, 1, 2), weights, self.across.bias
        )
        return self.head(nn.functional.max_pool2d(features, (1, 36)).flatten(1).relu())


class Actor(nn.Module):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent

    def forward(self, pixels: Tensor) -> Tensor:
        return self.agent(pixels)[:, :3]


def report(agent: Agent, steps: int) -> None:
    @torch.no_grad()
    def act(pixels: Any) -> Tensor:
        return Actor(agent)(torch.from_numpy(pixels)).argmax(-1)

    height = cloudhop.evaluate(act, 32, levels="train", **PIXELS).mean
    print(f"{steps:>12,} steps: {height:7.1f} m on training levels", flush=True)


def export(agent: Agent, path: str) -> None:
    example = torch.zeros(2, *PIXELS["image_size"], 1, dtype=torch.uint8)
    torch.onnx.export(
        Actor(agent).eval(),
        (example,),
        path,
        dynamic_shapes=[{0: "games"}],
        external_data=False,
        verbose=False,
    )


def set_up(description: str, out: str) -> argparse.Namespace:
    """Reads the command line, and prepares torch."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", default=out)
    parser.add_argument("--steps", type=float, default=1.5e6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    return args


def main() -> None:
    args = set_up("Trains a network from pixels with PPO.", "pixels.onnx")
    agent = Agent()
    envs = gym.make_vec("CloudHop-v0", num_envs=256, num_threads=args.threads, **PIXELS)
    train(
        agent,
        envs,
        lambda steps: report(agent, steps),
        steps=int(args.steps),
        seed=args.seed,
        learning_rate=2e-3,
        horizon=16,
        epochs=1,
        batch_size=256,
    )
    export(agent, args.out)


if __name__ == "__main__":
    main()
