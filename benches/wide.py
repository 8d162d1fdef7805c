"""Times every public call on one core, on small and large inputs. Arguments name the tables."""

import statistics
import sys
from typing import Any

from harness import Workload, rates, ratio

ROUNDS = 5
COUNTS = [1, 3, 100, 1000, 50_000, 1_000_000]
OPTIONS: dict[str, dict[str, Any]] = {
    "same-step autoreset": {"autoreset_mode": "SameStep"},
    "no autoreset, masked resets": {"autoreset_mode": "Disabled"},
    "`frame_skip=1`": {"frame_skip": 1},
    "Hard": {"env_id": "CloudHopHard-v0"},
    "sticky actions": {"repeat_action_probability": 0.25},
    "16 sets of rules": {"mixed_rules": True},
    "`uint8` actions": {"form": "uint8"},
    "`int16` actions": {"form": "int16"},
    "`int32` actions": {"form": "int32"},
    "a list of actions": {"form": "list"},
    "tiles": {"env_id": "CloudHopTiles-v1"},
    "tiles, `auto_jump=False`": {"env_id": "CloudHopTiles-v1", "auto_jump": False},
    "Night": {"env_id": "CloudHopNight-v0"},
    "Varied": {"env_id": "CloudHopVaried-v0"},
    "grayscale 84 × 84": {"obs_type": "grayscale"},
}
STACKS: dict[str, dict[str, Any]] = {
    "clouds": {},
    "grayscale 84 × 84": {"obs_type": "grayscale"},
    "the same, channels first": {"obs_type": "grayscale", "channels_first": True},
    "RGB 64 × 64": {"obs_type": "rgb", "image_size": (64, 64)},
    "RGB, channels first": {"obs_type": "rgb", "image_size": (64, 64), "channels_first": True},
}
ENV_CALLS = [
    "make_vec",
    "reset",
    "seeded reset",
    "masked reset",
    "get_state",
    "set_state",
    "set_rules",
    "set_rules, one value a game",
    "set_levels(indices=)",
    "level",
    "expert_actions",
    "chick",
    "pickle",
    "deepcopy",
]
OTHERS = {
    "`level`, 10 m": ("calls.level", {"up_to": 10}, "cloud"),
    "`level`, 1,000 km": ("calls.level", {"up_to": 1e6}, "cloud"),
    "SB3 adapter, 3 envs": ("steps.sb3", {"count": 3}, "step"),
    "SB3 adapter, 5,000 envs": ("steps.sb3", {"count": 5000}, "step"),
    "`random` with its table, 10 episodes": (
        "calls.tabled",
        {"policies": ["random"], "episodes": 10},
        "episode",
    ),
    "`random` with its table, 1 M episodes": (
        "calls.tabled",
        {"policies": ["random"], "episodes": 10**6},
        "episode",
    ),
    "`random` with its table, 10 M episodes": (
        "calls.tabled",
        {"policies": ["random"], "episodes": 10**7},
        "episode",
    ),
    "`compare` of three built-ins, 1,000 levels": (
        "calls.tabled",
        {"policies": ["expert", "greedy", "ppo"], "episodes": 1000},
        "level",
    ),
    "`render(indices=)`, 1 of 50,000 games": ("calls.render_one", {"count": 50_000}, "frame"),
    "`generate_maps`": ("maps.generate", {}, "map"),
    "`set_maps`, 1,000 maps for 4,096 games": (
        "maps.set_maps",
        {"count": 4096, "maps": 1000},
        "map",
    ),
    "`level_rules`": ("calls.level_rules", {}, "call"),
    "`solve(map='climb')`": ("calls.check", {"name": "climb"}, "call"),
    "`import gymnasium`": ("calls.python", {"words": ["-c", "import gymnasium"]}, "call"),
    "`import cloudhop`": ("calls.python", {"words": ["-c", "import cloudhop"]}, "call"),
    "`cloudhop --help`": ("calls.python", {"words": ["-m", "cloudhop", "--help"]}, "call"),
    "`cloudhop record expert`, 5 s as GIF": (
        "calls.python",
        {"words": ["-m", "cloudhop", "record", "expert", "--seconds=5", "-o", "a.gif"]},
        "call",
    ),
    "`record`, 1 s as frames": ("studies.record", {"seconds": 1, "into": "frames"}, "frame"),
    "`record`, 60 s as frames": ("studies.record", {"seconds": 60, "into": "frames"}, "frame"),
    "`record`, 1 s as GIF": ("studies.record", {"seconds": 1, "into": "a.gif"}, "frame"),
    "`record`, 60 s as GIF": ("studies.record", {"seconds": 60, "into": "a.gif"}, "frame"),
    "`record`, 1 s as MP4": ("studies.record", {"seconds": 1, "into": "a.mp4"}, "frame"),
    "`record`, 60 s as MP4": ("studies.record", {"seconds": 60, "into": "a.mp4"}, "frame"),
    "`cloudhop record expert`, 60 s as MP4": (
        "calls.python",
        {"words": ["-m", "cloudhop", "record", "expert", "-o", "a.mp4"]},
        "call",
    ),
    "`sweep` with its table, 4 cells of 500 levels": (
        "studies.sweep",
        {"side": 2, "episodes": 500},
        "cell",
    ),
    "`sweep` with its table, 400 cells of 10 levels": (
        "studies.sweep",
        {"side": 20, "episodes": 10},
        "cell",
    ),
    "`cloudhop sweep --out`, 4 cells of 10 levels": (
        "studies.sweep_command",
        {"side": 2, "episodes": 10},
        "cell",
    ),
    "`cloudhop sweep --out`, 100 cells of 100 levels": (
        "studies.sweep_command",
        {"side": 10, "episodes": 100},
        "cell",
    ),
}
TRAJECTORIES: dict[str, dict[str, Any]] = {
    "`expert`, 1 episode": {"policy": "expert", "episodes": 1},
    "`expert`, 1,000 episodes": {"policy": "expert", "episodes": 1000},
    "`ppo`, 1,000 episodes": {"policy": "ppo", "episodes": 1000},
    "`random`, 50,000 episodes": {"policy": "random", "episodes": 50_000},
    "a NumPy function, 3,000 episodes": {"policy": "function", "episodes": 3000},
    "`expert`, 50 episodes in grayscale": {
        "policy": "expert",
        "episodes": 50,
        "obs_type": "grayscale",
    },
}


def duration(rate: list[float]) -> str:
    seconds = 1 / statistics.median(rate)
    size, unit = next(
        pair
        for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
        if seconds >= 0.9995 * pair[0] or pair[1] == "ns"
    )
    return f"{seconds / size:.3g} {unit}"


def header(*cells: str) -> None:
    print("\n|", " | ".join(cells), "|\n|---" + "|--:" * (len(cells) - 1) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def calls() -> None:
    header("time a game", *(f"{count:,}" for count in COUNTS))
    row(
        "`step`",
        *(
            duration(*rates([Workload("steps.vector", {"count": count})], ROUNDS))
            for count in COUNTS
        ),
    )
    for call in ENV_CALLS:
        row(
            f"`{call}`",
            *(
                duration(*rates([Workload("calls.on_envs", {"call": call, "count": count})], 1))
                for count in COUNTS
            ),
        )


def options() -> None:
    counts = [3, 1000, 50_000]
    header("cost against the default step", *(f"{count:,}" for count in counts))
    for label, keywords in OPTIONS.items():
        pairs = (
            [Workload("steps.vector", {"count": count} | extra) for extra in ({}, keywords)]
            for count in counts
        )
        row(label, *(f"{ratio(*rates(pair, ROUNDS)):.2f}" for pair in pairs))


def stacks() -> None:
    header("a stack of 4, over no stack", "16 games", "256 games", "in `evaluate`")
    for label, view in STACKS.items():
        plain = {name: value for name, value in view.items() if name != "channels_first"}
        settings = [("steps.vector", {"count": 16}), ("steps.vector", {"count": 256})]
        pairs = (
            [Workload(name, size | keywords) for keywords in (plain, view | {"frame_stack": 4})]
            for name, size in [*settings, ("evaluation.function", {"episodes": 2000})]
        )
        row(label, *(f"{ratio(*rates(pair, ROUNDS)):.2f}" for pair in pairs))


def trajectories() -> None:
    header("`trajectories`", "time a step", "over `evaluate`", "over a plain write")
    for label, keywords in TRAJECTORIES.items():
        names = "studies.collect", "studies.evaluate", "studies.write"
        ours, *rest = rates([Workload(name, keywords) for name in names], ROUNDS)
        row(label, duration(ours), *(f"{ratio(other, ours):.2f}" for other in rest))


def others() -> None:
    header("call", "time")
    for label, (name, arguments, unit) in OTHERS.items():
        row(label, f"{duration(*rates([Workload(name, arguments)], 1))} per {unit}")


if __name__ == "__main__":
    for table in (calls, options, stacks, trajectories, others):
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            table()
