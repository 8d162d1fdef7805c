"""DAgger: the network of ppo_pixels.py plays from pixels, and learns what the expert would do.

python examples/dagger.py --out dagger.onnx
cloudhop eval dagger.onnx random --obs-type grayscale --image-size 40,36

The expert reads each game's true state, so it can label whatever frame the student blunders into.
"""

import gymnasium as gym
import torch
from ppo_pixels import PIXELS, Actor, Agent, export, report, set_up
from torch import Tensor, nn

GAMES, BATCH_SIZE, LEARNING_RATE = 256, 256, 2e-3
# The expert plays every step at first, and none after this share of the training.
EXPERT_UNTIL = 0.25


class Dataset:
    """The latest frames, with the expert's action for each."""

    def __init__(self, capacity: int) -> None:
        self.frames = torch.empty(capacity, *PIXELS["image_size"], 1, dtype=torch.uint8)
        self.labels = torch.empty(capacity, dtype=torch.long)
        self.added = 0

    def add(self, frames: Tensor, labels: Tensor) -> None:
        rows = torch.arange(self.added, self.added + len(labels)) % len(self.labels)
        self.frames.index_copy_(0, rows, frames)
        self.labels.index_copy_(0, rows, labels)
        self.added += len(labels)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(min(self.added, len(self.labels)), (count,))
        return self.frames.index_select(0, rows), self.labels[rows]


def train(agent: Agent, envs: gym.vector.VectorEnv, steps: int, seed: int) -> None:
    student, dataset = Actor(agent), Dataset(2**17)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    frames = torch.from_numpy(envs.reset(seed=seed)[0])
    rounds = max(1, steps // GAMES)
    for done in range(1, rounds + 1):
        progress = (done - 1) / rounds
        labels = torch.as_tensor(envs.unwrapped.expert_actions(), dtype=torch.long)
        dataset.add(frames, labels)
        with torch.no_grad():
            own = student(frames).argmax(-1)
        actions = torch.where(torch.rand(GAMES) * EXPERT_UNTIL > progress, labels, own)
        frames = torch.from_numpy(envs.step(actions)[0])

        seen, wanted = dataset.sample(BATCH_SIZE)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        optimizer.zero_grad()
        nn.functional.cross_entropy(student(seen), wanted).backward()
        optimizer.step()
        if 5 * done // rounds > 5 * (done - 1) // rounds:
            report(agent, done * GAMES)


def main() -> None:
    args = set_up("Trains a network from pixels with DAgger.", "dagger.onnx")
    agent = Agent()
    # Resetting within the step means that every frame is one that needs an action.
    envs = gym.make_vec(
        "CloudHop-v0", GAMES, autoreset_mode="SameStep", num_threads=args.threads, **PIXELS
    )
    train(agent, envs, int(args.steps), args.seed)
    export(agent, args.out)


if __name__ == "__main__":
    main()
