"""Each workload with its peer, timed in turns in one run. `make bench` installs the peers."""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from harness import Workload, rates, ratio

MLP_FMAS = 48 * 64 + 64 * 64 + 64 * 3
PICTURE = {"obs_type": "rgb", "image_size": (64, 64)}


class Case(NamedTuple):
    label: str
    ours: Workload
    against: str
    peer: Workload
    both_builds: bool = False
    """Whether ours is also timed without AVX-512."""


def load(name: str, cores: int = 1, python: str = sys.executable, /, **arguments: Any) -> Workload:
    return Workload(name, arguments, cores, python)


def on_build(folder: Path, workload: Workload) -> Workload:
    """The workload on the build of the package that is in a folder."""
    return workload._replace(variables=(("PYTHONPATH", str(folder)),))


def steps(peers: Path) -> Iterator[Case]:
    def puffer(count: int) -> Workload:
        return load("peers.puffer", 1, str(peers / "puffer/bin/python"), count=count)

    for player, counts in [("random", (16, 256, 1024, 4096, 65536)), ("expert", (256, 4096))]:
        for count in counts:
            ours = load("steps.vector", count=count, player=player)
            yield Case(f"{count:,} games, {player}", ours, "PufferLib", puffer(count), True)
    yield Case("single environment", load("steps.single"), "PufferLib", puffer(1), True)
    yield Case(
        "`gym.make`", load("steps.single", wrapped=True), "Gymnasium", load("peers.gymnasium")
    )
    sb3, dummy = load("steps.sb3", count=256), load("peers.dummy_vec_env", count=256)
    yield Case("SB3 adapter, 256 games", sb3, "`DummyVecEnv`", dummy)
    default = load("steps.vector", count=4096)
    yield Case("4,096 games", default, "release 0.1.0", on_build(peers / "first-release", default))
    write = load("peers.plain_write", count=4096, row_bytes=48 * 4 + 10)
    yield Case("4,096 games", default, "a plain write", write)
    for name in ("Night", "Varied"):
        ours = load("steps.vector", count=4096, env_id=f"CloudHop{name}-v0")
        yield Case(f"{name}, 4,096 games", ours, "`CloudHop-v0`", default)
    for count, rows in [(256, 250), (4096, 250), (4096, 100_000)]:
        ours = load("steps.tower", count=count, rows=rows)
        write = load("peers.plain_write", count=count, row_bytes=512 * 4 + 10)
        yield Case(f"maps of {rows:,} rows, {count:,} games", ours, "a plain write", write)
    write = load("peers.plain_write", count=1024, row_bytes=512 * 4 + 10)
    yield Case("1,000 maps, 1,024 games", load("maps.suite", count=1024), "a plain write", write)
    for count in (16384, 65536):
        ours, alone = (load("steps.vector", 2, count=count, num_threads=n) for n in (None, 1))
        yield Case(f"{count:,} games, two cores", ours, "one thread", alone)


def pixels(peers: Path) -> Iterator[Case]:
    envpool, label = str(peers / "envpool/bin/python"), "64 × 64 RGB, 256 games"
    default = load("steps.vector", count=256, **PICTURE)
    for count in (16, 256):
        ours = load("steps.vector", count=count, **PICTURE)
        climber = load("peers.climber", 1, envpool, count=count)
        yield Case(f"64 × 64 RGB, {count} games", ours, "EnvPool Climber", climber, True)
    yield Case(label, default, "a plain copy", load("peers.plain_copy", count=256, row_bytes=12288))
    yield Case(f"{label}, two cores", default._replace(cores=2), "one core", default)
    for name in ("Themes", "Varied"):
        ours = load("steps.vector", count=256, env_id=f"CloudHop{name}-v0", **PICTURE)
        yield Case(f"{name}, {label}", ours, "`CloudHop-v0`", default)
    for name, obs_type in [("RGB", "rgb"), ("grayscale", "grayscale")]:
        ours = load("steps.vector", count=256, obs_type=obs_type)
        yield Case(f"84 × 84 {name}, 256 games", ours, "64 × 64 RGB", default)
    render = load("steps.step_and_render")
    yield Case(
        "step and canvas", render, "EnvPool CartPole", load("peers.envpool_render", 1, envpool)
    )


def evaluation(peers: Path) -> Iterator[Case]:
    sb3, gymnax_python = load("peers.evaluate_policy"), str(peers / "envpool/bin/python")
    for activation in ("tanh", "relu"):
        label, ours = f"`Mlp`, {activation}", load("evaluation.mlp", activation=activation)
        gymnax = load("peers.gymnax_mlp", 1, gymnax_python, count=4096, activation=activation)
        yield Case(label, ours, "gymnax", gymnax)
    tanh = load("evaluation.mlp", activation="tanh")
    yield Case("1,000 networks × 16 levels", load("evaluation.population"), "one network", tanh)
    yield Case("a Python function", load("evaluation.function"), "`evaluate_policy`", sb3)
    yield Case("an SB3 `MlpPolicy`", load("evaluation.sb3"), "`evaluate_policy`", sb3)
    expert = load("evaluation.built_in", name="expert", episodes=1000)
    for label, ours in [("`expert`", expert), ("`solve`, in levels", load("evaluation.solve"))]:
        yield Case(label, ours, "release 0.1.0", on_build(peers / "first-release", ours), True)
    for label, ours in [("`Mlp`, tanh", tanh), ("`expert`", expert)]:
        yield Case(f"{label}, two cores", ours._replace(cores=2), "one core", ours)


def compiled(peers: Path) -> Iterator[Case]:
    for count in (64, 1024, 4096):
        label, ours = f"JAX, {count:,} games", load("compiled.ours", count=count)
        for name, env_id in [("Breakout", "Breakout-MinAtar"), ("CartPole", "CartPole-v1")]:
            peer = load("compiled.gymnax", count=count, env_id=env_id)
            yield Case(label, ours, f"gymnax {name}", peer)
        envpool = load("compiled.envpool", 1, str(peers / "envpool/bin/python"), count=count)
        yield Case(label, ours, "EnvPool's XLA CartPole", envpool)


@cache
def peak_fmas(avx512: bool) -> float:
    command = ["cargo", "bench", "--quiet", "--bench", "peak_fma", "--", *["avx2"] * (not avx512)]
    return max(float(subprocess.check_output(command, cwd=Path(__file__).parent)) for _ in range(3))


def print_share_of_peak(peers: Path, rounds: int) -> None:
    print("\n| network | steps a second | of peak | without AVX-512 | of that peak |")
    print("|---|--:|--:|--:|--:|")
    for activation in ("tanh", "relu"):
        ours, cells = load("evaluation.mlp", activation=activation), []
        timed = rates([ours, on_build(peers / "no-avx512", ours)], rounds)
        for rate, avx512 in zip(map(statistics.median, timed), (True, False), strict=True):
            cells += [short(rate), f"{rate * MLP_FMAS / peak_fmas(avx512):.0%}"]
        print(f"| 48-64-64-3, {activation} |", " | ".join(cells), "|", flush=True)


def short(rate: float) -> str:
    size, unit = (1e6, " M") if rate >= 1e6 else (1e3, " k") if rate >= 1e3 else (1, "")
    return f"{rate / size:.3g}{unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder that install-peers filled")
    parser.add_argument("only", nargs="*", help="time only the cases whose label has one of these")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    peers = args.peers.absolute()

    def is_wanted(label: str) -> bool:
        return not args.only or any(word in label for word in args.only)

    for group in (steps, pixels, evaluation, compiled):
        print("\n| case | ours, a second | against | theirs | ratio | without AVX-512 |")
        print("|---|--:|---|--:|--:|--:|")
        for label, ours, against, peer, both_builds in group(peers):
            if is_wanted(label):
                narrow = [on_build(peers / "no-avx512", ours)] * both_builds
                mine, theirs, *others = rates([ours, peer, *narrow], args.rounds)
                medians = [short(statistics.median(rate)) for rate in (mine, theirs)]
                ratios = [f"{ratio(rate, theirs):.3g}" for rate in (mine, *others)]
                cells = [label, medians[0], against, medians[1], *ratios, ""][:6]
                print("|", " | ".join(cells), "|", flush=True)
    if is_wanted("peak"):
        print_share_of_peak(peers, args.rounds)


if __name__ == "__main__":
    main()
