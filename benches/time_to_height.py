"""The CPU time that each PPO example takes, on one core, to reach a height on the test levels.

It counts imports and compilation. The example is paused while each checkpoint is evaluated.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import cloudhop

EXAMPLES = Path(__file__).parent.parent / "examples"
LEARNERS = {
    "ppo_jax.py": ["--checkpoints", "20", "--seeds"],
    "ppo.py": ["--threads", "1", "--seed"],
}


def seconds_to(height: float, script: str, seed: int) -> float | None:
    command = [sys.executable, EXAMPLES / script, *LEARNERS[script], str(seed)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as learner,
    ):
        for _ in learner.stdout or ():
            learner.send_signal(signal.SIGSTOP)
            newest = max(Path(folder).rglob("*.safetensors"), key=os.path.getmtime)
            if cloudhop.evaluate(newest, 1000).mean >= height:
                learner.kill()
                usage = os.wait4(learner.pid, 0)[2]
                return usage.ru_utime + usage.ru_stime
            learner.send_signal(signal.SIGCONT)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=float, default=1200)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--scripts", nargs="+", choices=LEARNERS, default=LEARNERS)
    args = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    for seed in args.seeds:
        for script in args.scripts:
            seconds = seconds_to(args.height, script, seed)
            took = "never" if seconds is None else f"{seconds:.0f} s"
            print(f"{script}, seed {seed}: {took}", flush=True)


if __name__ == "__main__":
    main()
