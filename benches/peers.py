"""Each speed target, with its peer timed in the same run. `make bench` installs the peers."""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness import Workload, rates, ratio

MLP_FMAS = 48 * 64 + 64 * 64 + 64 * 3


class Case(NamedTuple):
    label: str
    ours: Workload
    against: str
    peer: Workload | float
    """A workload, or a rate."""
    target: float | None


def load(name: str, cores: int = 1, python: str = sys.executable, /, **arguments: Any) -> Workload:
    return Workload(name, arguments, cores, python)


def step_cases(peers: Path) -> Iterator[Case]:
    def puffer(count: int) -> Workload:
        return load("peers.puffer", 1, str(peers / "puffer/bin/python"), count=count)

    for player in ("random", "expert"):
        for count, cores, copy, target in [
            (16, 1, True, 0.7),
            (16, 1, False, 1),
            (256, 1, True, 1.5),
            (256, 1, False, 2),
            (1024, 1, True, 2),
            (4096, 1, True, 2),
            (65536, 1, True, 1.25),
            (16384, 2, True, 3),
        ]:
            label = f"{count:,} envs" + ", two cores" * (cores > 1) + ", `copy=False`" * (not copy)
            ours = load("steps.vector", cores, count=count, player=player, copy=copy)
            yield Case(f"{label}, {player}", ours, "PufferLib", puffer(count), target)
        yield Case(
            f"single env, {player}", load("steps.single", player=player), "PufferLib", puffer(1), 2
        )
        ours = load("steps.single", player=player, wrapped=True)
        yield Case(f"`gym.make`, {player}", ours, "Gymnasium", load("peers.gymnasium"), 10)
    for count in (4096, 65536):
        write = load("peers.plain_write", count=count, row_bytes=48 * 4 + 10)
        yield Case(
            f"{count:,} envs", load("steps.vector", count=count), "a plain write", write, None
        )
    for count in (12288, 16384, 65536):
        yield Case(
            f"{count:,} envs, two cores",
            load("steps.vector", 2, count=count),
            "one thread",
            load("steps.vector", 2, count=count, num_threads=1),
            1,
        )
    yield Case(
        "SB3 adapter, 256 envs",
        load("steps.sb3", count=256),
        "`DummyVecEnv`",
        load("peers.dummy_vec_env", count=256),
        50,
    )
    for rows in (250, 100_000):
        yield Case(
            f"tiles, 4,096 envs, {rows:,} rows",
            load("steps.tower", count=4096, rows=rows),
            "10 M steps/s",
            1e7,
            1,
        )


def pixel_cases(peers: Path) -> Iterator[Case]:
    envpool = str(peers / "envpool/bin/python")

    def pixels(count: int, cores: int = 1) -> Workload:
        return load("steps.vector", cores, count=count, obs_type="rgb", image_size=(64, 64))

    for count in (16, 256):
        yield Case(
            f"64 × 64 RGB, {count} envs",
            pixels(count),
            "EnvPool Climber",
            load("peers.climber", 1, envpool, count=count),
            25,
        )
    label = "64 × 64 RGB, 256 envs"
    yield Case(
        label,
        pixels(256),
        "a plain copy",
        load("peers.plain_copy", count=256, row_bytes=64 * 64 * 3),
        None,
    )
    yield Case(f"{label}, two cores", pixels(256, 2), "one core", pixels(256), 1.7)
    for obs_type, size in [
        ("rgb", (84, 84)),
        ("grayscale", (84, 84)),
        ("grayscale", (64, 64)),
        ("rgb", (97, 53)),
    ]:
        # A target in steps that comes to at most twice the cost of a byte.
        target = 64 * 64 * 3 / (size[0] * size[1] * (3 if obs_type == "rgb" else 1)) / 2
        ours = load("steps.vector", count=256, obs_type=obs_type, image_size=size)
        yield Case(
            f"{size[0]} × {size[1]} {obs_type}, 256 envs",
            ours,
            "64 × 64 RGB",
            pixels(256),
            round(target, 2),
        )
    render = load("steps.step_and_render")
    yield Case(
        "step and canvas", render, "EnvPool CartPole", load("peers.envpool_render", 1, envpool), 4
    )
    yield Case(
        "step and canvas",
        render,
        "a plain copy",
        load("peers.plain_copy", count=1, row_bytes=600 * 360 * 3),
        None,
    )


def evaluation_cases(peers: Path) -> Iterator[Case]:
    command = ["cargo", "bench", "--quiet", "--bench", "peak_fma"]
    peak = max(float(subprocess.check_output(command, cwd=Path(__file__).parent)) for _ in range(3))
    sb3 = load("peers.evaluate_policy")
    for activation in ("tanh", "relu"):
        label, ours = f"`Mlp`, {activation}", load("evaluation.mlp", activation=activation)
        gymnax = load(
            "peers.gymnax_mlp",
            1,
            str(peers / "envpool/bin/python"),
            count=4096,
            activation=activation,
        )
        yield Case(label, ours, "peak FMA rate", peak / MLP_FMAS, 0.6)
        yield Case(label, ours, "gymnax", gymnax, 1.25)
        yield Case(label, ours, "`evaluate_policy`", sb3, 80)
    tanh, expert = (
        load("evaluation.mlp", activation="tanh"),
        load("evaluation.built_in", name="expert", episodes=1000),
    )
    yield Case(
        "1,000 networks × 16 levels", load("evaluation.population"), "one network", tanh, 0.5
    )
    yield Case("a Python function", load("evaluation.function"), "30 ns a step", 1 / 30e-9, 1)
    yield Case("an SB3 `MlpPolicy`", load("evaluation.sb3"), "`evaluate_policy`", sb3, 20)
    yield Case("`expert`", expert, "2 M steps/s", 2e6, 1)
    yield Case("`solve`, in levels", load("evaluation.solve"), "20 ms a level", 50, 1)
    for label, ours in [("`Mlp`, tanh", tanh), ("`expert`", expert)]:
        yield Case(f"{label}, two cores", ours._replace(cores=2), "one core", ours, 1.8)


def short(rate: float) -> str:
    size, unit = next(
        pair for pair in [(1e6, " M"), (1e3, " k"), (1, "")] if rate >= pair[0] or pair[0] == 1
    )
    return f"{rate / size:.3g}{unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder that install-peers filled")
    parser.add_argument("only", nargs="*", help="time only the cases whose label has one of these")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    for group in (step_cases, pixel_cases, evaluation_cases):
        print("\n| case | ours, a second | against | theirs | ratio | target |")
        print("|---|--:|---|--:|--:|--:|")
        for label, ours, against, peer, target in group(args.peers.absolute()):
            if not args.only or any(word in label for word in args.only):
                timed = rates([ours, peer] if isinstance(peer, Workload) else [ours], args.rounds)
                mine, theirs = [*timed, [peer] * args.rounds][:2]
                found = ratio(mine, theirs)
                verdict = "" if target is None else f"{target:g}" + " **missed**" * (found < target)
                cells = (
                    label,
                    short(statistics.median(mine)),
                    against,
                    short(statistics.median(theirs)),
                    f"{found:.3g}",
                    verdict,
                )
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
