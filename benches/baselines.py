"""Trains the baselines that are missing from a folder, and prints the tables of docs/baselines.md.

python benches/baselines.py runs/baselines --plot docs/baselines.svg
"""

import argparse
import math
import os
import queue
import shlex
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt

import cloudhop

EXAMPLES = Path(__file__).absolute().parent.parent / "examples"
HELD_OUT_MAPS = "maps-held-out.json"

PPO = "ppo_jax.py --steps 20e6 --seeds {seed} --out {out}"
THEMES = "ppo_themes.py --seed {seed} --out {out}/seed{seed}/step{{step}}.pt"
TRAININGS = {
    "ppo": PPO,
    "night": PPO + " --env CloudHopNight-v0",
    "night-gru": PPO + " --env CloudHopNight-v0 --network gru",
    "varied": PPO + " --env CloudHopVaried-v0",
    "night-stack": PPO + """ --env CloudHopNight-v0 --keywords '{{"frame_stack": 16}}'""",
    "dqn": "dqn_jax.py --steps 4e6 --seed {seed} --out {out}",
    "sticky": PPO + """ --keywords '{{"repeat_action_probability": 0.25}}'""",
    "level-replay": "level_replay.py --steps 20e6 --seeds {seed} --out {out}",
    "hard": PPO + " --env CloudHopHard-v0",
    "10-levels": PPO + """ --keywords '{{"num_levels": 10}}'""",
    "200-levels": PPO + """ --keywords '{{"num_levels": 200}}'""",
    "themes-all": THEMES,
    "themes-few": THEMES + " --num-levels 10",
    "day-all": THEMES + " --theme day",
    "day-few": THEMES + " --theme day --num-levels 10",
    "maps": "ppo_maps.py --seed {seed} --threads 1 --out {out}/seed{seed}/step{{step}}.safetensors"
    + f" --held-out {{out}}/../{HELD_OUT_MAPS}",
}


class Learner(NamedTuple):
    label: str
    folder: str
    """Where its runs are, which starts with the name of their training."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """What its evaluation needs beyond the game's."""
    load: str | None = None
    training_levels: Any = None
    """If given, the table also has its mean on these."""


class Benchmark(NamedTuple):
    title: str
    options: dict[str, Any]
    learners: list[Learner]
    built_ins: tuple[str, ...] = ("random", "greedy", "ppo", "expert")
    episodes: int = 1000
    curve_episodes: int = 200
    curve_points: int = 10


def from_pixels(label: str, folder: str, theme: str, training_levels: Any = None) -> Learner:
    return Learner(label, folder, {"theme": theme}, "ppo_themes:load", training_levels)


BENCHMARKS = [
    Benchmark("CloudHop-v0", {}, [Learner("PPO", "ppo"), Learner("DQN", "dqn")]),
    Benchmark(
        "Sticky actions",
        {"repeat_action_probability": 0.25},
        [Learner("PPO", "sticky"), Learner("PPO trained without them", "ppo")],
    ),
    Benchmark("CloudHopHard-v0", {"env_id": "CloudHopHard-v0"}, [Learner("PPO", "hard")]),
    Benchmark(
        "CloudHopNight-v0",
        {"env_id": "CloudHopNight-v0"},
        [
            Learner("PPO without memory", "night"),
            Learner("PPO with 16 frames", "night-stack", {"frame_stack": 16}),
            Learner("PPO with a GRU", "night-gru", load="ppo_jax:load"),
        ],
    ),
    Benchmark(
        "CloudHopVaried-v0",
        {"env_id": "CloudHopVaried-v0"},
        [
            Learner("PPO", "varied"),
            Learner("PPO trained on CloudHop-v0", "ppo"),
            Learner("1,000 levels, uniform", "level-replay/uniform", training_levels=range(1000)),
            Learner("1,000 levels, by regret", "level-replay/replay", training_levels=range(1000)),
        ],
    ),
    Benchmark(
        "CloudHopThemes-v0",
        {"env_id": "CloudHopThemes-v0"},
        [
            from_pixels("all levels", "themes-all", "level"),
            from_pixels("10 levels", "themes-few", "level", range(10)),
            from_pixels("all levels by day, one run", "day-all", "day"),
            from_pixels("10 levels by day, one run", "day-few", "day", range(10)),
        ],
        built_ins=("random",),
        episodes=300,
        curve_episodes=64,
        curve_points=5,
    ),
    Benchmark(
        "Few levels of CloudHop-v0",
        {},
        [
            Learner("all levels", "ppo", training_levels="train"),
            Learner("200 levels", "200-levels", training_levels=range(200)),
            Learner("10 levels", "10-levels", training_levels=range(10)),
        ],
        built_ins=(),
    ),
]


def seeds_of(training: str) -> range:
    """The twins of Themes are only for reference, so they have one run each."""
    return range(1 if training.startswith("day-") else 3)


def seconds_file(folder: Path, training: str, seed: int) -> Path:
    """It is written last, so that an interrupted run is not taken for a whole one."""
    return folder / training / f"cpu-seconds-{seed}.txt"


def train(folder: Path, trainings: list[str]) -> None:
    """Each run has one core to itself."""
    free_cores: queue.Queue[int] = queue.Queue()
    for core in os.sched_getaffinity(0):
        free_cores.put(core)

    def run(training: str, seed: int) -> None:
        out, core = folder / training, free_cores.get()
        out.mkdir(parents=True, exist_ok=True)
        script, *words = shlex.split(TRAININGS[training])
        command = [sys.executable, EXAMPLES / script]
        command += [word.format(seed=seed, out=out) for word in words]
        try:
            os.sched_setaffinity(0, [core])
            with (out / f"log-{seed}.txt").open("w") as log:
                _, status, usage = os.wait4(subprocess.Popen(command, stdout=log).pid, 0)
        finally:
            free_cores.put(core)
        if status:
            raise RuntimeError(f"training {training} with seed {seed} failed")
        seconds_file(folder, training, seed).write_text(f"{usage.ru_utime + usage.ru_stime:.1f}\n")

    with ThreadPoolExecutor(free_cores.qsize()) as pool:
        started = [
            pool.submit(run, training, seed)
            for training in trainings
            for seed in seeds_of(training)
            if not seconds_file(folder, training, seed).exists()
        ]
    for job in started:
        job.result()


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    """The fullest row gives the columns."""
    columns = [*max(rows, key=len)]
    lines = [columns, ["---"] + ["--:"] * (len(columns) - 1)]
    lines += [[row.get(column, "") for column in columns] for row in rows]
    print(f"\n{title}\n", *(f"| {' | '.join(cells)} |" for cells in lines), sep="\n", flush=True)


def span(interval: cloudhop.Interval, style: str = ",.0f") -> str:
    return f"{interval.estimate:{style}} [{interval.low:{style}}, {interval.high:{style}}]"


def figures(result: cloudhop.Result, optimum: float) -> dict[str, str]:
    least_km = result.interval("km_per_death").low
    died = result.km_per_death < math.inf
    return {
        "test levels": span(result.interval()),
        "`relative_to_optimum`": f"{result.mean / optimum:.2f}",
        "`km_per_death`": f"{result.km_per_death:,.2f}" if died else f"over {least_km:,.0f}",
    }


def cpu_time(folder: Path, learner: Learner) -> dict[str, str]:
    training = Path(learner.folder).parts[0]
    files = [seconds_file(folder, training, seed) for seed in seeds_of(training)]
    seconds = [float(file.read_text()) for file in files]
    return {"CPU time": f"{statistics.mean(seconds):.0f} s"}


def checkpoints_of(folder: Path, learner: Learner, count: int) -> dict[str, Any]:
    """About `count` of them, evenly spaced, which end with the last."""
    found = cloudhop.checkpoints(folder / learner.folder / "seed{run}/step{step}.*", learner.load)
    return dict([*found.items()][:: -max(1, len(found) // count)][::-1])


def draw(panel: Any, curve: Any, statistic: str, label: str) -> None:
    millions = curve["step"] / 1e6
    panel.plot(millions, curve[statistic], label=label)
    panel.fill_between(millions, curve["low"], curve["high"], alpha=0.2, linewidth=0)


def report(folder: Path, benchmark: Benchmark, panel: Any) -> None:
    """Prints a table, and draws learning curves. Evaluations are kept, and not played again."""

    def compare(policies: Any, name: str, **options: Any) -> cloudhop.Comparison:
        out = folder / "results" / benchmark.title / name
        return cloudhop.compare(policies, out=out, **benchmark.options | options)

    built_ins = compare([*benchmark.built_ins, "solver"], "built-ins", episodes=benchmark.episodes)
    optimum, rows = built_ins["solver"].mean, []
    for learner in benchmark.learners:
        found = checkpoints_of(folder, learner, benchmark.curve_points)
        last, play = {"last": [*found.values()][-1]}, partial(compare, **learner.options)
        tested = play(last, f"{learner.folder}/test", episodes=benchmark.episodes)["last"]
        rows.append({"policy": learner.label} | figures(tested, optimum))
        if learner.training_levels is not None:
            seen = play(last, f"{learner.folder}/train", levels=learner.training_levels)["last"]
            rows[-1]["training levels"] = span(seen.interval())
        rows[-1] |= cpu_time(folder, learner)
        curve = play(found, f"{learner.folder}/curve", episodes=benchmark.curve_episodes).curves()
        draw(panel, curve, "mean", learner.label)
    rows += [{"policy": f"`{name}`"} | figures(built_ins[name], optimum) for name in built_ins]
    print_table(benchmark.title, rows)
    if max(max(line.get_ydata()) for line in panel.lines) > optimum / 3:
        panel.axhline(optimum, color="gray", linestyle=":", label="optimum")
    panel.set(title=benchmark.title, ylabel="height (m)")


def report_maps(folder: Path, panel: Any) -> None:
    title, learner = "CloudHopTiles-v1", Learner("PPO", "maps")
    found = checkpoints_of(folder, learner, 10)
    results = cloudhop.compare(
        {**found, "random": "random"}, map=folder / HELD_OUT_MAPS, out=folder / "results" / title
    )
    rows = [
        {"policy": label, "`goal_rate`": span(results[name].interval("goal_rate"), ".1%")}
        for label, name in [(learner.label, [*found][-1]), ("`random`", "random")]
    ]
    print_table(title, [rows[0] | cpu_time(folder, learner), rows[1]])
    draw(panel, results.curves("goal_rate"), "goal_rate", learner.label)
    panel.set(title=title, ylabel="goal rate on held-out maps", ylim=(0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains and tabulates the baselines.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--train-only", nargs="+", choices=TRAININGS, help="these, with no tables")
    args = parser.parse_args()
    train(args.folder, args.train_only or [*TRAININGS])
    if args.train_only:
        return

    sys.path.append(str(EXAMPLES))
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "cloudhop"}
    plt.rcParams |= {"axes.spines.top": False, "axes.spines.right": False}
    figure, panels = plt.subplots(4, 2, figsize=(9, 11), layout="constrained")
    *for_benchmarks, for_maps = panels.flat
    for benchmark, panel in zip(BENCHMARKS, for_benchmarks, strict=True):
        report(args.folder, benchmark, panel)
    report_maps(args.folder, for_maps)
    for panel in panels.flat:
        panel.set(xlabel="million steps", xlim=(0, None), ylim=(0, None))
        panel.legend(fontsize="small", frameon=False)
    if args.plot:
        figure.savefig(args.plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
