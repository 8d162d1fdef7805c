"""Trains the baselines that are missing from a folder, and prints the tables of docs/baselines.md.

python benches/baselines.py runs/baselines --plot docs/baselines.svg
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt

import cloudhop

EXAMPLES = Path(__file__).parent.parent / "examples"
IDS = ["CloudHop-v0", "CloudHopHard-v0"]
SEEDS = range(3)
STEPS = "10e6"
EPISODES = 10_000
SETS = {
    "CloudHop-v0": [],
    "CloudHopHard-v0": ["--env", "CloudHopHard-v0"],
    "10-levels": ["--num-levels", "10"],
    "200-levels": ["--num-levels", "200"],
}
PIXELS = {"obs_type": "grayscale", "image_size": (40, 36)}


def runs(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}-{seed}.safetensors" for seed in SEEDS]


def train(script: str, out: Path, *arguments: str) -> None:
    """Trains under another name first, so that an interrupted run is not taken for a whole one."""
    if not out.exists():
        unfinished = out.with_stem(f"unfinished-{out.stem}")
        command = [sys.executable, EXAMPLES / script, "--threads", "1", "--out", unfinished]
        with out.with_suffix(".log").open("w") as log:
            subprocess.run([*command, *arguments], stdout=log, check=True)
        unfinished.rename(out)


def train_all(folder: Path, jobs: int) -> None:
    with ThreadPoolExecutor(jobs) as pool:
        started = [
            pool.submit(train, "ppo.py", out, "--steps", STEPS, "--seed", str(seed), *arguments)
            for name, arguments in SETS.items()
            for seed, out in zip(SEEDS, runs(folder, name), strict=True)
        ]
        started.append(pool.submit(train, "ppo_pixels.py", folder / "pixels.onnx"))
    for job in started:
        job.result()


def span(interval: cloudhop.Interval) -> str:
    return f"{interval.estimate:,.0f} [{interval.low:,.0f}, {interval.high:,.0f}]"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_players(comparisons: list[cloudhop.Comparison]) -> None:
    row("policy", *(f"{title} | IQM | fell | storm" for title in IDS))
    row(*["---"] * (1 + 4 * len(IDS)))
    for name in comparisons[0]:
        cells = []
        for result in (comparison[name] for comparison in comparisons):
            deaths = (f"{result.outcomes[ending]:.1%}" for ending in [*cloudhop.Outcome][:2])
            cells += [span(result.interval()), f"{result.iqm:,.0f}", *deaths]
        row(name, *cells)


def print_gaps(folder: Path) -> None:
    row("trained on", "its training levels", "test levels", "gap")
    row(*["---"] * 4)
    for label, name, seen in [
        ("10 levels", "10-levels", {"levels": range(10)}),
        ("200 levels", "200-levels", {"levels": range(200)}),
        ("all levels", IDS[0], {"levels": "train", "episodes": EPISODES}),
    ]:
        trained = cloudhop.evaluate(runs(folder, name), **seen)
        tested = cloudhop.evaluate(runs(folder, name), EPISODES)
        row(
            label,
            span(trained.interval()),
            span(tested.interval()),
            f"{trained.mean - tested.mean:z,.0f}",
        )


def plot(comparisons: list[cloudhop.Comparison], path: Path) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "cloudhop"}
    figure, axes = plt.subplots(
        1, len(IDS), figsize=(9, 2.8), sharex=True, sharey=True, layout="constrained"
    )
    for panel, title, comparison in zip(axes, IDS, comparisons, strict=True):
        spans = [result.interval() for result in comparison.values()]
        means = [span.estimate for span in spans]
        errors = [
            [span.estimate - span.low for span in spans],
            [span.high - span.estimate for span in spans],
        ]
        bars = panel.barh([*comparison], means, xerr=errors, color="#56b4e9", capsize=3)
        panel.bar_label(bars, fmt="{:,.0f}", padding=3)
        panel.set(title=title, xlabel="mean height (m), with 95% interval", xlim=(0, 1620))
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains and tabulates the baselines.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--jobs", type=int, default=2, help="trainings at once")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    train_all(args.folder, args.jobs)

    comparisons = []
    for env_id in IDS:
        players = {"random": "random", "greedy": "greedy", "PPO, 3 runs": runs(args.folder, env_id)}
        players |= {name: name for name in ("ppo", "expert", "solver")}
        comparisons.append(cloudhop.compare(players, EPISODES, env_id=env_id))
    print_players(comparisons)
    print()
    print_gaps(args.folder)
    print()
    print(
        cloudhop.compare(
            {"random": "random", "pixels": args.folder / "pixels.onnx"}, 1000, **PIXELS
        )
    )
    if args.plot:
        plot(comparisons, args.plot)


if __name__ == "__main__":
    main()
