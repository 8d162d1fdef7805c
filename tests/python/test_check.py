"""`cloudhop check`, and the search behind it."""

import json
import sys

import pytest

import cloudhop
from helpers import cloudhop_command, run_python

MAPS = {
    "fine": "#@.*....#\n#########",
    "far": "#@.....*#\n#########",
    "sealed": "....*....\n#########\n#.@.#####\n#########",
    "aimless": "#.@.#####\n#########",
    "ragged": "..@",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in MAPS.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return tmp_path


def test_one_map_gives_its_actions():
    done = cloudhop_command("check", "gap", "--json", "--auto-jump", "false")
    found, solution = json.loads(done.stdout), cloudhop.solve(map="gap", auto_jump=False)
    assert (done.returncode, found["reaches_goal"]) == (0, True)
    assert (found["height"], found["actions"]) == (solution.height, solution.actions.tolist())


def test_one_map_that_fails_sets_the_exit_status(folder):
    done = cloudhop_command("check", "sealed.txt", cwd=folder)
    assert (done.returncode, "cannot be reached" in done.stdout) == (1, True)
    done = cloudhop_command("check", "ragged.txt", cwd=folder)
    assert (done.returncode, "ragged.txt: line 1, column 4" in done.stderr) == (2, True)


def test_each_of_many_maps_has_its_own_verdict(folder):
    done = cloudhop_command("check", folder, "--json", "--auto-jump=false", "--time-limit=0.5")
    found = {one["map"]: (one["verdict"], one["reaches_goal"]) for one in json.loads(done.stdout)}
    assert done.returncode == 2
    assert found == {
        "fine": ("reached", True),
        "far": ("out_of_time", False),
        "sealed": ("unreachable", False),
        "aimless": ("no_goal", False),
        "ragged": ("invalid", None),
    }


def test_maps_given_in_both_ways_are_all_checked(folder):
    done = cloudhop_command("check", "wrap", "f*.txt", "--map", "sealed.txt", cwd=folder)
    failure, summary = done.stdout.splitlines()
    assert failure.startswith("map sealed.txt: The goal cannot be reached, however long")
    assert (done.returncode, summary) == (1, "The goal can be reached on 3 of 4 maps.")


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_a_search_that_runs_out_of_memory_raises():
    code = """
import resource, cloudhop
tall = "....*....\\n" + (".........\\n" * 3 + "=========\\n") * 24999 + "....@....\\n#########"
cloudhop.solve(map="gap")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20),) * 2)
try:
    cloudhop.solve(map=tall, time_limit=None)
except MemoryError as error:
    print(error, cloudhop.solve(map="gap").reaches_goal)
"""
    assert run_python(code) == "not enough memory for the states of a map's search True\n"
