"""Runs an example as a user would."""

import os
import re
import subprocess
import sys

import pytest

from helpers import ROOT


def example(name):
    """Gives a test `run(folder, *words)`, which returns what the example printed."""

    def run(folder, *words):
        command = [sys.executable, ROOT / "examples" / name, *map(str, words)]
        variables = os.environ | {"MINARI_DATASETS_PATH": str(folder)}
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return pytest.mark.parametrize("run", [run], ids=[name])


def figure(pattern, text):
    return float(re.findall(pattern, text)[-1])
