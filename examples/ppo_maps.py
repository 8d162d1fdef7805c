"""Trains PPO on generated maps, and reports how often it reaches the goal of maps it never saw.

python examples/ppo_maps.py --out maps.safetensors
cloudhop eval maps.safetensors random solver --map held-out.json
"""

import argparse
import json
from pathlib import Path

import gymnasium as gym
import torch
from ppo import Agent, train

import cloudhop


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a network on generated maps.")
    parser.add_argument("--out", default="maps.safetensors", help="with {step}, keeps checkpoints")
    parser.add_argument("--held-out", type=Path, default="held-out.json", help="takes those maps")
    parser.add_argument("--maps", type=int, default=2000, help="how many to train on")
    parser.add_argument("--steps", type=float, default=5e6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)

    # Every run has the same maps. The few that both seeds make are left out of training.
    held_out = cloudhop.generate_maps(500, seed=1, num_threads=args.threads)
    training = cloudhop.generate_maps(args.maps, seed=0, num_threads=args.threads)
    training = [text for text in training if text not in held_out]
    args.held_out.write_text(json.dumps(held_out))

    envs = gym.make_vec("CloudHopTiles-v1", num_envs=512, map=training)
    agent = Agent(envs, width=64)

    def report(name: str, maps: list[str]) -> None:
        result = cloudhop.evaluate(agent.export(), len(maps), map=maps, num_threads=args.threads)
        print(f"goal rate on {name} maps: {result.goal_rate:.1%}", flush=True)

    def checkpoint(steps: int) -> None:
        path = Path(args.out.replace("{step}", str(steps)))
        path.parent.mkdir(parents=True, exist_ok=True)
        agent.export().save(path)
        print(f"{steps:>12,} steps, ", end="")
        report("training", training[:500])

    train(
        agent,
        envs,
        checkpoint,
        steps=int(args.steps),
        seed=args.seed,
        learning_rate=3e-3,
        horizon=16,
        batch_size=1024,
    )
    report("held-out", held_out)


if __name__ == "__main__":
    main()
