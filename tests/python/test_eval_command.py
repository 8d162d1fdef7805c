"""`cloudhop eval`, its folders and what survives an interruption."""

import csv
import hashlib
import html
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import zipfile

import pandas as pd
import pytest

import cloudhop
from cloudhop.cli.arguments import keyword_value
from cloudhop.evaluation.outputs import json_text
from helpers import COMMAND, assert_same, cloudhop_command, hear_ctrl_c, random_mlp

DRAWS_BY_ITSELF = """
import numpy
def act(rows):
    assert rows.shape[1] in (3, 48)
    return numpy.random.randint(3, size=len(rows))
def load(path):
    return act
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_main_job_prints_heights_and_endings():
    done = cloudhop_command("eval", "expert", "greedy", "random")
    header, *rows = done.stdout.splitlines()[1:5]
    assert {"mean", "fell", "storm", "time"} <= set(header.split())
    assert [float(row.split()[1]) for row in rows] == pytest.approx([1370, 950, 46], rel=0.05)


def test_json_has_the_figures_of_the_python_call():
    done = cloudhop_command(
        "eval",
        "greedy",
        "both=random,ppo",
        "--json",
        "--levels",
        "3,7-9",
        "--sample",
        "--regret",
        "--gravity",
        1400,
        "--time-limit=5",
        "--seed",
        2,
    )
    table = cloudhop.compare(
        {"greedy": "greedy", "both": ["random", "ppo"]},
        levels=[3, 7, 8, 9],
        deterministic=False,
        regret=True,
        gravity=1400,
        time_limit=5,
        seed=2,
    )
    printed = json.loads(done.stdout)
    assert [printed["policies"], printed["pairs"]] == json.loads(
        json_text([table.summary(), table.pairs()])
    )
    assert (
        json.loads(cloudhop_command("eval", "random", "--json", "--episodes", 1).stdout)[
            "policies"
        ][0]["mean_low"]
        is None
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("eval", "at least one policy"),
        ("eval expret", "not built in"),
        ("eval absent.onnx", "no such file"),
        ("eval random random", "twice"),
        ("eval random --gravty 3", "gravty"),
        ("eval random --time-limit none", "max_episode_steps"),
        ("eval random --levels 9-3", "backward"),
        ("eval expert --map wrap", "cannot play a map"),
        ("eval random --env Nothing-v0", "Nothing"),
        ("eval random --episodes 2.6", "whole number"),
        ("record expert -o a.gif --level 17e-1", "whole number"),
        ("eval random --format xls", "csv"),
        ("eval random mine=", "needs a policy"),
        ("eval random --load a:b", "nothing to load"),
        ("record expert -o a.avi", ".gif or .mp4"),
        ("record expert -o absent/a.gif", "no folder"),
    ],
)
def test_a_mistake_gives_one_line(tmp_path, words, cause):
    done = cloudhop_command(*words.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".5", 0.5),
        ("1_200", 1200),
        ("1e3", 1000),
        ("2.0", 2.0),
        ("None", None),
        ("FALSE", False),
        ("(84, 64)", [84, 64]),
        ("level", "level"),
        ('[{"gravity": 1200}, {}]', [{"gravity": 1200}, {}]),
    ],
)
def test_keywords_as_people_type_them(text, value):
    assert_same(keyword_value(text), value)


def test_the_output_survives_a_policy_that_prints_and_a_narrow_encoding(tmp_path):
    (tmp_path / "talks.py").write_text(
        "import os\nprint('loading')\nos.write(1, b'native')\nact = lambda rows: [1] * len(rows)\n"
    )
    variables = os.environ | {"PYTHONIOENCODING": "cp1252", "HOME": "home", "USERPROFILE": "home"}
    words = ["eval", "小=talks:act", "--episodes", "1e1", "--time-limit", 1, "--out=~/x"]
    as_json, as_table = (
        cloudhop_command(*words, *more, cwd=tmp_path, env=variables) for more in (["--json"], [])
    )
    assert json.loads(as_json.stdout)["policies"][0]["episodes"] == 10
    assert "loading" in as_json.stderr
    assert as_table.stdout.splitlines()[2].startswith("\\u5c0f")
    assert (tmp_path / "home" / "x" / "report.html").exists()


@pytest.mark.parametrize("shard_size", [500, 3000], ids=["at the end", "at a shard"])
def test_a_full_disk_does_not_lose_the_table(tmp_path, shard_size):
    resource = pytest.importorskip("resource")
    done = cloudhop_command(
        *["eval", "random", "--episodes", 3000, "--shard-size", shard_size, "--out", "out"],
        "--time-limit=200",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )
    assert done.stdout == f"{cloudhop.compare(['random'], 3000, time_limit=200)}\n"
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "could not all be saved" in done.stderr
    assert "episodes.csv" in done.stderr
    assert not [*tmp_path.rglob(".*")]


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_a_folder_holds_the_episodes_and_opens_again(tmp_path, file_format):
    random_mlp(0).save(path := tmp_path / "net.safetensors")
    table = cloudhop.compare(
        {"nets": [path, random_mlp(1)], "greedy": "greedy"},
        50,
        regret=True,
        time_limit=5,
        shard_size=20,
        out=tmp_path / "out",
        file_format=file_format,
    )
    file = tmp_path / "out" / f"episodes.{file_format}"
    saved = (
        pd.read_csv(file, converters={"height": float, "regret": float})
        if file_format == "csv"
        else pd.read_parquet(file)
    )
    for column in ("run", "level", "height", "steps", "outcome", "regret"):
        assert (
            saved[saved.policy == "nets"][column].tolist()
            == table["nets"].episodes[column].tolist()
        )
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert (
        manifest["policies"][0]["runs"][0]["sha256"]
        == hashlib.sha256(path.read_bytes()).hexdigest()
    )
    assert (manifest["cloudhop_version"], manifest["env_keywords"]) == (
        cloudhop.__version__,
        {"time_limit": 5},
    )
    path.unlink()
    assert repr(cloudhop.load_results(tmp_path / "out")) == repr(table)


def test_names_stay_text(tmp_path):
    names = [
        "=1+1",
        "@SUM(A1)",
        "+1",
        "-1",
        " =2",
        'a,"b"\nc',
        "<script>alert(1)</script>",
        "</text><svg onload=x>",
    ]
    cloudhop.compare(
        dict.fromkeys(names, "random"),
        2,
        out=tmp_path,
        checkpoints={name: (names[-1], 1.0 + i) for i, name in enumerate(names)},
    )
    with (tmp_path / "episodes.csv").open(newline="") as file:
        cells = [row["policy"] for row in csv.DictReader(file)][::2]
    assert cells == ["'" + name for name in names[:5]] + names[5:]
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "<svg onload" not in page
    assert html.escape(names[-2]) in page
    assert not re.search(r"\b(src|href)=|url\(", page), "the report is self-contained"


@pytest.mark.parametrize(
    "words",
    [
        "'my net;.safetensors' --sample --seed 4 --repeat-action-probability 0.2 --time-limit 3",
        "greedy --env CloudHopNight-v0 --flash-ticks 8 --levels train --time-limit 3",
        """random --rule-sets '[{"gravity": 1300}, {"gravity": 1600, "cloud_width": 40}]'""",
        "drawn:act --env CloudHopThemes-v0 --image-size 8,8 --channels-first --time-limit 3",
        "net.bin --load drawn:load --levels 3-22,30-49 --time-limit 3",
    ],
)
def test_the_reports_command_records_the_worst_episode(tmp_path, words):
    random_mlp(0).save(tmp_path / "my net;.safetensors")
    (tmp_path / "net.bin").touch()
    (tmp_path / "drawn.py").write_text(DRAWS_BY_ITSELF)
    cloudhop_command("eval", *shlex.split(words), "--episodes", 40, "--out", "out", cwd=tmp_path)
    command = html.unescape(
        re.findall(r">cloudhop (record [^<]*)", (tmp_path / "out" / "report.html").read_text())[2]
    )
    (result,) = cloudhop.load_results(tmp_path / "out").values()
    third = sorted(result.episodes.tolist(), key=lambda episode: episode[1])[2]
    assert (
        f"{third[1]:.1f} m in {third[2]} steps"
        in cloudhop_command(*shlex.split(command), cwd=tmp_path).stdout
    )


def test_one_broken_checkpoint_among_100(tmp_path):
    (tmp_path / "run7").mkdir()
    for step in range(1, 101):
        random_mlp(step).save(tmp_path / "run7" / f"net_{step}000.safetensors")
    (tmp_path / "run7" / "net_37000.safetensors").write_bytes(b"broken")
    done = cloudhop_command(
        "eval", "run7", "--episodes", 10, "--out", "out", "--json", cwd=tmp_path
    )
    printed = json.loads(done.stdout)
    assert done.returncode == 1
    assert "net_37000" in done.stderr
    steps = [int(re.findall(r"\d+", row["policy"])[-1]) for row in printed["policies"]]
    assert steps == [1000 * step for step in range(1, 101) if step != 37]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Learning curve" in page
    assert ">100,000<" in page
    assert (
        len(
            json.loads(
                cloudhop_command(
                    "eval", "run7/*_1?000.safetensors", "--episodes", 2, "--json", cwd=tmp_path
                ).stdout
            )["policies"]
        )
        == 10
    )


def test_a_zip_is_loaded_only_where_it_is_named(tmp_path):
    random_mlp(0).save(tmp_path / "net.safetensors")
    zipfile.ZipFile(tmp_path / "stranger.zip", "w").close()
    for word in (".", "*"):
        done = cloudhop_command("eval", word, "--episodes", 2, cwd=tmp_path)
        assert done.returncode == 0
        assert "stranger" not in done.stdout
        assert "ends in .zip" in done.stderr
    assert "stranger.zip" in cloudhop_command("eval", "*.zip", cwd=tmp_path).stderr


def test_another_runs_folder_is_refused_untouched(tmp_path):
    random_mlp(0).save(path := tmp_path / "net.safetensors")
    cloudhop.evaluate(path, 10, out=(out := tmp_path / "out"))
    before = contents(out)
    for other in (
        {"seed": 1},
        {"episodes": 11},
        {"gravity": 1400},
        {"deterministic": False},
        {"policy": "random"},
    ):
        with pytest.raises(FileExistsError, match="another run"):
            cloudhop.evaluate(**{"policy": path, "episodes": 10, "out": out} | other)
    random_mlp(1).save(path)
    with pytest.raises(FileExistsError, match="policies"):
        cloudhop.evaluate(path, 10, out=out)
    assert contents(out) == before


def test_files_of_others_and_functions_that_cannot_be_compared_are_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(FileExistsError, match=r"report\.html"):
        cloudhop.evaluate("random", 2, out=tmp_path)
    assert contents(tmp_path) == {"report.html": b"mine"}
    cloudhop.evaluate(lambda rows: [0] * len(rows), 2, out=tmp_path / "out")
    with pytest.raises(FileExistsError, match="another run"):
        cloudhop.evaluate(lambda rows: [2] * len(rows), 2, out=tmp_path / "out")


def test_a_damaged_shard_is_reported(tmp_path):
    cloudhop.evaluate("random", 500, out=tmp_path)
    (shard,) = (tmp_path / "shards").iterdir()
    data = bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        cloudhop.load_results(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_the_same_command_resumes_to_the_same_result(tmp_path, name):
    words = [
        "eval",
        "greedy",
        "expert",
        "--episodes",
        "4000",
        "--shard-size",
        "100",
        "--repeat-action-probability",
        "0.1",
        "--out",
    ]
    shards = tmp_path / "cut" / "shards"
    with subprocess.Popen(
        [*COMMAND, *words, "cut"], cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c
    ) as process:
        while len([*shards.glob("[!.]*")]) < 5:
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(getattr(signal, name))
        assert process.communicate()[1] == b""
    finished = {path: path.stat().st_mtime_ns for path in shards.glob("[!.]*")}
    assert process.returncode != 0
    assert len(finished) < 80
    assert "not finished" in cloudhop.load_results(tmp_path / "cut").failures["expert"]
    resumed, whole = (cloudhop_command(*words, out, cwd=tmp_path) for out in ("cut", "whole"))
    assert (resumed.returncode, resumed.stdout) == (0, whole.stdout)
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")
    assert {path: path.stat().st_mtime_ns for path in finished} == finished


def test_progress_counts_up_to_the_total():
    calls = []
    cloudhop.compare(
        ["random", lambda rows: [2] * len(rows)],
        300,
        shard_size=100,
        progress=lambda *call: calls.append(call),
    )
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == ((0, 600), (600, 600))


@pytest.mark.parametrize(
    "game",
    [
        {"env_id": "CloudHopNight-v0"},
        {"env_id": "CloudHopNight-v0", "flash_ticks": None},
        {"env_id": "CloudHopVaried-v0"},
        {"env_id": "CloudHopThemes-v0", "channels_first": True},
        {"rule_sets": [{"gravity": 1300}, {"cloud_width": 40}]},
        {"env_id": "CloudHopTiles-v0", "map": "gap"},
        {"map": "gap", "auto_jump": False},
    ],
    ids=str,
)
def test_every_game_comes_back_from_its_folder(tmp_path, game):
    table = cloudhop.compare(["random"], 4, time_limit=3, out=tmp_path, **game)
    loaded = cloudhop.load_results(tmp_path)
    assert loaded.protocol.to_json() == table.protocol.to_json()
    # The yardsticks play anew, so their figures show that the game is the same.
    assert json_text(loaded.summary()) == json_text(table.summary())
