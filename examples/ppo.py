"""PPO in one file, on the native vector environment.

python examples/ppo.py --out ppo.safetensors
cloudhop eval ppo.safetensors expert
python examples/ppo.py --env CloudHopHard-v0 --keywords '{"gravity": 1200}'
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

import cloudhop

GAMMA, LAMBDA, CLIP, ENTROPY = 0.98, 0.9, 0.2, 0.01
REWARD_SCALE = 0.05
CLOUD_OBSERVATION_SIZE = 48


def network(inputs: int, width: int, outputs: int) -> nn.Sequential:
    layers = [nn.Linear(inputs, width), nn.Linear(width, width), nn.Linear(width, outputs)]
    for layer, gain in zip(layers, [2**0.5, 2**0.5, 0.01], strict=True):
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])


class Agent(nn.Module):
    """Gives each action's logit, and then the value."""

    def __init__(self, envs: gym.vector.VectorEnv, width: int = 128) -> None:
        super().__init__()
        if len(envs.single_observation_space.shape) != 1:
            raise ValueError("this network reads vectors; examples/ppo_pixels.py reads pictures")
        (inputs,) = envs.single_observation_space.shape
        self.body = network(inputs, width, envs.single_action_space.n + 1)
        self.scale = torch.ones(inputs)
        if inputs == CLOUD_OBSERVATION_SIZE:
            # Distances are small fractions of their ranges, and a few pixels decide a landing.
            self.scale[[0, 6, 7, *range(8, 24)]] = 4.0

    def forward(self, observations: Tensor) -> Tensor:
        return self.body(observations * self.scale)

    def export(self) -> cloudhop.Mlp:
        (first, bias), middle, (last, last_bias) = cloudhop.Mlp.from_torch(self.body).layers
        return cloudhop.Mlp(
            [(first * self.scale.numpy(), bias), middle, (last[:-1], last_bias[:-1])], "relu"
        )


class Collector:
    """Steps the environment, and keeps the time spent in it."""

    def __init__(self, envs: gym.vector.VectorEnv, seed: int) -> None:
        self.envs, self.env_seconds = envs, 0.0
        self.observations = torch.from_numpy(envs.reset(seed=seed)[0])
        self.over = torch.zeros(envs.num_envs, dtype=torch.bool)

    @torch.no_grad()
    def collect(self, agent: nn.Module, horizon: int) -> list[Tensor]:
        """Observations, actions, their log-probabilities, advantages and returns."""
        steps = []
        for _ in range(horizon):
            outputs = agent(self.observations)
            log_probs = outputs[:, :-1].log_softmax(-1)
            actions = (log_probs.exp().cumsum(-1)[:, :-1] < torch.rand(len(outputs), 1)).sum(-1)
            started = time.perf_counter()
            following, reward, terminated, truncated, _ = self.envs.step(actions)
            self.env_seconds += time.perf_counter() - started
            chosen = log_probs.gather(1, actions[:, None])[:, 0]
            marks = map(torch.from_numpy, (reward.astype(np.float32), terminated))
            steps.append((self.observations, actions, chosen, outputs[:, -1], *marks, self.over))
            self.observations = torch.from_numpy(following)
            self.over = torch.from_numpy(terminated | truncated)
        observations, actions, chosen, values, rewards, terminated, resets = map(
            torch.stack, zip(*steps, strict=True)
        )

        # An episode's last step returns its final observation, so the next value is the right one
        # to bootstrap from after a truncation. The step after it only resets: its action is
        # ignored, so it is no sample, and its advantage of zero ends the trace.
        advantages = torch.zeros_like(values)
        next_value, trace = agent(self.observations)[:, -1], torch.zeros_like(values[0])
        for t in reversed(range(horizon)):
            error = REWARD_SCALE * rewards[t] + GAMMA * next_value * ~terminated[t] - values[t]
            advantages[t] = trace = (error + GAMMA * LAMBDA * trace) * ~resets[t]
            next_value = values[t]
        return [
            column[~resets]
            for column in (observations, actions, chosen, advantages, advantages + values)
        ]


def update(
    agent: nn.Module,
    optimizer: torch.optim.Optimizer,
    samples: list[Tensor],
    epochs: int,
    batch_size: int,
    entropy: float,
) -> None:
    observations, actions, old_log_probs, advantages, returns = samples
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for _ in range(epochs):
        for rows in torch.randperm(len(actions)).chunk(max(1, round(len(actions) / batch_size))):
            outputs = agent(observations.index_select(0, rows))
            # Softmax runs much faster down the long axis of a table this narrow.
            log_probs = outputs[:, :-1].T.contiguous().log_softmax(0)
            ratio = (log_probs.gather(0, actions[rows][None])[0] - old_log_probs[rows]).exp()
            gain = torch.min(
                ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows]
            )
            spread = -(log_probs.exp() * log_probs).sum(0)
            loss = (0.5 * (outputs[:, -1] - returns[rows]) ** 2 - gain - entropy * spread).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5, foreach=True)
            optimizer.step()


def train(
    agent: nn.Module,
    envs: gym.vector.VectorEnv,
    checkpoint: Callable[[int], None],
    *,
    steps: int,
    seed: int,
    learning_rate: float,
    horizon: int = 32,
    epochs: int = 2,
    batch_size: int = 2048,
) -> None:
    """Calls `checkpoint` with the steps so far, twenty times."""
    optimizer = torch.optim.Adam(agent.parameters(), learning_rate, betas=(0.9, 0.99), fused=True)
    collector, started = Collector(envs, seed), time.perf_counter()
    rounds = max(1, steps // (horizon * envs.num_envs))
    for done in range(1, rounds + 1):
        left = 1 - (done - 1) / rounds
        optimizer.param_groups[0]["lr"] = learning_rate * left
        update(
            agent, optimizer, collector.collect(agent, horizon), epochs, batch_size, ENTROPY * left
        )
        if 20 * done // rounds > 20 * (done - 1) // rounds:
            checkpoint(done * horizon * envs.num_envs)
    seconds = time.perf_counter() - started
    print(f"{seconds:.0f} s, of which {collector.env_seconds / seconds:.1%} in the environment")


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a network with PPO.")
    parser.add_argument("--out", default="ppo.safetensors")
    parser.add_argument("--env", default="CloudHop-v0")
    parser.add_argument("--keywords", type=json.loads, default={}, help="the id's, as JSON")
    parser.add_argument("--steps", type=float, default=20e6)
    parser.add_argument("--num-levels", type=int, help="train on only this many levels")
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)

    envs = gym.make_vec(args.env, num_envs=1024, num_levels=args.num_levels, **args.keywords)
    agent, best = Agent(envs, args.width), -np.inf
    # Checkpoints are chosen on levels that training may see, never on the test levels.
    seen: dict[str, Any] = {"levels": "train", "episodes": 256}
    if args.num_levels:
        seen = {"levels": range(min(args.num_levels, 256))}

    def checkpoint(steps: int) -> None:
        nonlocal best
        actor = agent.export()
        height = cloudhop.evaluate(
            actor, env_id=args.env, num_threads=args.threads, **seen, **args.keywords
        ).mean
        if height > best:
            best = height
            actor.save(args.out)
        print(f"{steps:>12,} steps: {height:7.1f} m on training levels", flush=True)

    train(
        agent,
        envs,
        checkpoint,
        steps=int(args.steps),
        seed=args.seed,
        learning_rate=args.learning_rate,
    )


if __name__ == "__main__":
    main()
