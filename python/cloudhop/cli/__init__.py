"""The ``cloudhop`` command."""

import io
import os
import sys
import warnings

import gymnasium as gym
from cyclopts import App, CycloptsError, Parameter

from cloudhop import _core
from cloudhop.cli import arguments
from cloudhop.cli.check import check
from cloudhop.cli.console import tell
from cloudhop.cli.evaluate import evaluate
from cloudhop.cli.play import play
from cloudhop.cli.record import record
from cloudhop.cli.sweep import sweep

_SELF_EXPLAINING = (ValueError, TypeError, OSError, ImportError, CycloptsError, gym.error.Error)


def main() -> None:
    app = App(
        name="cloudhop",
        help="A chick bounces from cloud to cloud, and the agent steers.",
        version=_core.VERSION,
        default_parameter=Parameter(negative=(), converter=arguments.convert),
        result_action="return_value",
    )
    app.command(evaluate, name="eval")
    for command in (sweep, record, play, check):
        app.command(command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not cost the table.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: tell(message)
    try:
        status = app(exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        status = 2
        if not isinstance(error, BrokenPipeError):
            tell(error if isinstance(error, _SELF_EXPLAINING) else repr(error))
        _flush_or_drop_output()
    sys.exit(status)


def _flush_or_drop_output() -> None:
    """Python would try again as it exits, and print the error a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
