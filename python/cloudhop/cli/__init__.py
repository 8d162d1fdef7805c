"""The ``cloudhop`` command."""

import sys

import gymnasium as gym
from cyclopts import App, Parameter

from cloudhop import _core
from cloudhop.cli.check import check
from cloudhop.cli.evaluate import evaluate
from cloudhop.cli.play import play
from cloudhop.cli.record import record
from cloudhop.evaluation.table import printable

_EXPECTED = (ValueError, TypeError, OSError, ImportError, MemoryError, gym.error.Error)


def main() -> None:
    app = App(
        name="cloudhop",
        help="A chick bounces from cloud to cloud, and the agent steers.",
        version=_core.VERSION,
        default_parameter=Parameter(negative=()),
    )
    app.command(evaluate, name="eval")
    for command in (record, play, check):
        app.command(command)
    try:
        app()
    except KeyboardInterrupt:
        sys.exit(130)
    except _EXPECTED as error:
        print(f"cloudhop: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
