"""The ways to give many maps, and the names that they keep."""

import json
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest

from cloudhop import _core
from cloudhop.maps import BUILT_IN, Suite


def numbered(number):
    """A map that no other number has."""
    return "*........\n" + ".........\n" * number + "....@....\n#########"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "maps").mkdir()
    for number in (10, 2, 1):
        (folder / f"m{number}.txt").write_text(numbered(number))
    for stray in ("README.md", "._m1.txt", ".DS_Store"):
        (folder / stray).write_bytes(b"\xff")
    return folder


@pytest.mark.parametrize("word", ["maps", "maps/", "maps/*.txt", "**/m*.txt", "~/maps"])
def test_files_come_in_the_order_of_their_numbers(folder, monkeypatch, word):
    monkeypatch.setenv("HOME", str(folder.parent))
    suite = Suite.of(word)
    assert suite.names == ("m1", "m2", "m10")
    assert suite.texts == (numbered(1), numbered(2), numbered(10))
    assert suite.given == (word,)


def test_a_path_that_is_spelled_in_tiles_is_still_a_path(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "README.md").unlink()
    assert Suite.of(".") == Suite.of("*") == Suite.of(folder)
    assert Suite.of("..@...*..").texts == ("..@...*..",)


def test_a_folder_whose_name_looks_like_a_glob_is_read(folder):
    assert len(Suite.of(folder.rename("maps [old]"))) == 3


@pytest.mark.parametrize(
    "wrap", [list, tuple, iter, np.array, lambda texts: dict(enumerate(texts)).values()]
)
def test_any_iterable_gives_its_maps_in_order(wrap):
    texts = [numbered(number) for number in (3, 1, 2)]
    suite = Suite.of(wrap(texts))
    assert (suite.names, suite.texts, suite.given) == (("0", "1", "2"), tuple(texts), None)


def test_a_set_has_one_order_in_every_process():
    assert Suite.of(set(BUILT_IN)).names == tuple(sorted(BUILT_IN))


def test_a_dict_names_its_maps_and_groups(folder):
    suite = Suite.of({"mine": numbered(4), 7: "gap", "set": folder})
    assert suite.names == ("mine", "7", "set/m1", "set/m2", "set/m10")
    assert suite.texts[1].split() == BUILT_IN["gap"].read_text().split()


def test_no_two_maps_share_a_name(folder):
    (folder / "hard").mkdir()
    (folder / "hard" / "m1.txt").write_text(numbered(5))
    assert Suite.of("maps/**/m1.txt").names == ("hard/m1", "m1")
    (folder / "gap (2).txt").write_text(numbered(5))
    assert Suite.of(["gap", "gap", "maps/gap (2).txt"]).names == ("gap", "gap (3)", "gap (2)")


def test_an_error_names_the_map(folder):
    bad = numbered(0).replace("*.", "*x")
    (folder / "m3.txt").write_text(bad)
    (folder / "suite.json").write_text(json.dumps({"good": numbered(0), "evil": bad}))
    for maps, label in [
        ([numbered(0)] * 300 + [bad], "map 300"),
        ({"good": "gap", "evil": bad}, "map evil"),
        ("maps/suite.json", "map evil"),
        (folder, f"map {folder / 'm3.txt'}"),
    ]:
        with pytest.raises(ValueError, match=re.escape(f"{label}: line 1, column 2")):
            gym.make("CloudHopTiles-v1", map=maps)


@pytest.mark.parametrize(
    ("maps", "error", "message"),
    [
        (".", FileNotFoundError, "no .txt file"),
        ("maps/*.map", FileNotFoundError, "no file matches"),
        ({"a": "clmb"}, FileNotFoundError, "'a'.*'clmb'.*climb"),
        ({}, ValueError, "at least one"),
        (b"gap", TypeError, "map must"),
        (["gap", None], TypeError, "not None"),
        ("other.json", ValueError, "list of map texts"),
    ],
)
def test_what_holds_no_maps_is_refused(folder, maps, error, message):
    (folder.parent / "other.json").write_text('{"seed": 3}')
    with pytest.raises(error, match=message):
        Suite.of(maps)


def test_a_suite_outlives_its_files(folder):
    suite = Suite.of([folder, "gap", "gap"])
    suite.save("saved.json")
    stored = json.dumps(suite.to_json()), pickle.dumps(suite)
    folder.rename("gone")
    for twin in (Suite.from_json(json.loads(stored[0])), pickle.loads(stored[1])):
        assert (twin, twin.given, len(twin.parsed)) == (suite, suite.given, 5)
    assert Suite.of("saved.json") == suite


def test_each_map_is_parsed_once(monkeypatch):
    parse, parsed = _core.Map, []
    monkeypatch.setattr(_core, "Map", lambda text: parsed.append(text) or parse(text))
    assert len(Suite.of(["gap", numbered(1), "gap"]).parsed) == 3
    assert len(parsed) == 2
