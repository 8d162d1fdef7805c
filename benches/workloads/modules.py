"""`evaluate` on a torch module, beside the module's own forward passes.

Run as a script, it prints how much longer the whole call takes than the passes within it.
"""

import itertools
import statistics
import time

import torch
from torch import nn

import cloudhop

WIDTHS = (64, 256, 1024)


class Actor(nn.Module):
    """Not a ``Sequential``, which would run as an `Mlp`. It notes each pass's seconds and rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        sizes = itertools.pairwise([48, width, width, 3])
        layers = [part for pair in sizes for part in (nn.Linear(*pair), nn.Tanh())]
        self.body = nn.Sequential(*layers[:-1])
        self.passes: list[tuple[float, int]] = []

    def __call__(self, observations: torch.Tensor) -> torch.Tensor:
        started = time.perf_counter()
        logits = super().__call__(observations)
        self.passes.append((time.perf_counter() - started, observations.shape[0]))
        return logits

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.body(observations)


def overhead(width: int, episodes: int, rounds: int) -> tuple[float, float]:
    """The call's time over that of its passes, and the rows passed over the steps played."""
    ratios = []
    for _ in range(rounds):
        actor = Actor(width)
        started = time.perf_counter()
        result = cloudhop.evaluate(actor, episodes, num_threads=1)
        whole = time.perf_counter() - started
        seconds, rows = map(sum, zip(*actor.passes, strict=True))
        ratios.append(whole / seconds)
    return statistics.median(ratios), rows / int(result.episodes["steps"].sum())


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| network | episodes | `evaluate` over its forward passes | rows passed for each step |")
    print("|---|--:|--:|--:|")
    for width, episodes in itertools.product(WIDTHS, (100, 1000)):
        ratio, rows = overhead(width, episodes, rounds=max(512 // width, 1))
        print(f"| 48-{width}-{width}-3 | {episodes:,} | {ratio:.2f} | {rows:.2f} |")
