"""Runs the code blocks of a page of the manual, in order, in one folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Run by tests/frameworks, where its libraries are.
HEAVY_PAGES = [ROOT / "docs" / f"{name}.md" for name in ("training", "jax", "sb3", "first-agent")]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


def run_page(page):
    """A `text` block is what the block before it prints."""
    names, printed = {}, None
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            # tests/install runs the README's first block whole, with its install line.
            script = re.sub(r"^pip install .*\n", "", code, flags=re.M)
            printed = subprocess.run(
                ["bash", "-ec", script],
                env=variables,
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            ).stdout
        elif language == "text":
            assert printed == code
        else:
            assert (page.name, language) == ("rust.md", "rust"), (
                "only `cargo test` runs other blocks"
            )
