"""Each way of installing runs the main job in a clean virtualenv, outside the checkout.

PYTHONS may list more interpreters to try the wheel on.
"""

import os
import platform
import shutil
import subprocess
import sys
import tomllib

import pytest

from helpers import ROOT
from manual import blocks

PYTHONS = [sys.executable, *os.environ.get("PYTHONS", "").split()]
GOLDEN = ["-m", "pytest", "-q", "-p", "no:cacheprovider", ROOT / "tests/python/test_golden.py"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def shared_build_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(tmp_path_factory.mktemp("target")))
        patch.delenv("PYTHONPATH", raising=False)
        yield


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    run("git", "clone", "--quiet", ROOT, folder := tmp_path_factory.mktemp("clone"))
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory, clone):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("built")
    run(environment(folder, "build") / "python", "-m", "build", "--outdir", folder, clone)
    return {"sdist": next(folder.glob("*.tar.gz")), "wheel": next(folder.glob("*.whl"))}


def environment(folder, *requirements, python=sys.executable):
    run(python, "-m", "venv", folder / "venv")
    if requirements:
        run(folder / "venv/bin/pip", "install", "--quiet", *requirements)
    return folder / "venv/bin"


def assert_main_job_runs(programs):
    printed = run(programs / "cloudhop", "eval", "expert", "greedy", "random", "ppo", cwd=programs)
    means = [float(line.split()[1]) for line in printed.splitlines()[2:6]]
    assert means == pytest.approx([1370, 950, 46, 1290], rel=0.05)
    assert "can be reached" in run(programs / "cloudhop", "check", "climb", cwd=programs)


def test_the_readmes_first_commands(tmp_path, clone):
    programs, (_, commands), (_, expected) = environment(tmp_path), *blocks(ROOT / "README.md")[:2]
    variables = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    assert run("bash", "-ec", commands, cwd=clone, env=variables).endswith(expected)


def test_the_git_url(tmp_path, clone):
    assert_main_job_runs(environment(tmp_path, f"git+file://{clone}"))


def test_the_sdist(tmp_path, built):
    assert_main_job_runs(environment(tmp_path, built["sdist"]))


@pytest.mark.parametrize("python", PYTHONS)
def test_the_wheel(tmp_path, built, python):
    programs = environment(tmp_path, built["wheel"], "pytest", python=python)
    assert_main_job_runs(programs)
    run(programs / "python", *GOLDEN, cwd=tmp_path)


def test_the_oldest_dependencies_on_a_processor_without_avx(tmp_path, built):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    programs = environment(
        tmp_path, built["wheel"], "pytest", *(line.replace(">=", "==") for line in declared)
    )
    assert_main_job_runs(programs)
    run(programs / "python", *GOLDEN, cwd=tmp_path)
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        assert not os.environ.get("CI") or platform.machine() != "x86_64", (
            "CI must install qemu-user"
        )
        pytest.skip("the rest needs qemu-user on x86-64")
    # OpenBLAS must not be told of a processor that is not there.
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")
    }
    run("qemu-x86_64", "-cpu", "Nehalem", programs / "python", *GOLDEN, cwd=tmp_path, env=variables)
