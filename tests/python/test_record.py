"""`record`, against plain loops over the single environment."""

import base64
import re
import shlex
from html import unescape

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import cloudhop
from helpers import assert_same, cloudhop_command, random_mlp
from registered import ALL_IDS

DRAWS = """
import numpy as np
def act(observations):
    chase = 1 + np.sign(observations[:, 12]).astype(int)
    return np.where(np.random.random(len(chase)) < 0.3, 1, chase)
"""


def row_of(clip):
    return clip.level, clip.height, clip.steps, clip.outcome


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_the_frames_are_the_canvases_of_the_episode_that_was_scored(env_id):
    game = {"time_limit": 1, "repeat_action_probability": 0.3}
    (row,) = cloudhop.evaluate("random", 1, env_id=env_id, seed=4, **game).episodes
    clip = cloudhop.record("random", row["level"], env_id=env_id, seed=4, **game)
    assert row_of(clip) == row.tolist()
    env = gym.make(env_id, render_mode="rgb_array", **game)
    env.reset(seed=clip.seed, options={"level": clip.level})
    frames = [env.render(), *(env.step(action) and env.render() for action in clip.actions)]
    assert_same(clip.frames, np.stack(frames))


@pytest.mark.parametrize("policy", ["random", "expert", "solver", "ppo", random_mlp(0)], ids=str)
def test_every_row_of_a_table_can_be_watched(policy):
    options = {"deterministic": False, "repeat_action_probability": 0.2, "time_limit": 9, "seed": 2}
    rows = cloudhop.evaluate(policy, levels=[8, 3, 8, 8], **options).episodes.tolist()
    for row, repeat in zip(rows, [0, 0, 1, 2], strict=True):
        assert row_of(cloudhop.record(policy, row[0], repeat=repeat, **options)) == row


def test_a_policy_that_draws_by_itself_is_replayed_in_its_batch():
    exec(DRAWS, names := {})
    options = {"episodes": 30, "shard_size": 20, "num_envs": 4, "time_limit": 10}
    rows = cloudhop.evaluate(names["act"], **options).episodes.tolist()
    for row in rows[5::8]:
        whole = cloudhop.record(names["act"], row[0], **options)
        assert row_of(whole) == row
        start = cloudhop.record(names["act"], row[0], seconds=1, **options)
        assert_same(start.actions, whole.actions[:15])


def test_the_reports_command_shows_such_a_policys_worst_episode(tmp_path):
    (tmp_path / "draws.py").write_text(DRAWS)
    cloudhop_command("eval", "draws:act", "--episodes", 40, "--out", "a", cwd=tmp_path)
    rows = cloudhop.load_results(tmp_path / "a")["draws:act"].episodes
    command = re.findall(r"cloudhop record [^<]+", (tmp_path / "a/report.html").read_text())[4]
    printed = cloudhop_command(*shlex.split(unescape(command))[1:], cwd=tmp_path).stdout
    _, height, steps, _ = rows[np.argsort(rows["height"], kind="stable")[4]]
    assert f"{height:.1f} m in {steps} steps" in printed


@pytest.mark.parametrize("policy", ["solver", "expert", "random"])
def test_seconds_keep_the_start_of_the_whole_episode(policy):
    for level in range(10):
        whole = cloudhop.record(policy, level, time_limit=10)
        start = cloudhop.record(policy, level, time_limit=10, seconds=3)
        assert_same(start.actions, whole.actions[:45])
    assert row_of(cloudhop.record(policy, level, time_limit=10, seconds=99)) == row_of(whole)


def test_a_clip_saves_and_shows_itself(tmp_path):
    clip = cloudhop.record("expert", 1, seconds=1, time_limit=None)
    clip.save(str(tmp_path / "a.GIF"))
    with Image.open(tmp_path / "a.GIF") as gif:
        assert gif.n_frames == len(clip.frames) == 16
    (video,) = re.findall(r'<video [^>]*"data:video/mp4;base64,([^"]+)"', clip._repr_html_())
    (path := tmp_path / "shown.mp4").write_bytes(base64.b64decode(video))
    _, *decoded = imageio_ffmpeg.read_frames(path)
    frames = np.frombuffer(b"".join(decoded), np.uint8).reshape(clip.frames.shape)
    assert np.abs(frames.astype(int) - clip.frames).mean() < 3


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"level": -1}, ValueError, "level must be from 0"),
        ({"level": 1.5}, TypeError, "level must be an integer"),
        ({"level": 1, "map": "gap"}, ValueError, "from 0 to 0"),
        ({"level": 5, "episodes": 10}, ValueError, "level 5 is not among"),
        ({"levels": [4, 4], "repeat": 2}, ValueError, "repeat must be from 0 to 1"),
        ({"seconds": 0}, ValueError, "seconds must be above 0"),
        ({"seconds": float("nan")}, ValueError, "seconds must be above 0"),
        ({"seconds": "3"}, TypeError, "seconds must be a number"),
        ({"time_limit": None}, ValueError, "give seconds"),
        ({"policy": ["random", "ppo"]}, TypeError, "one of the set's runs"),
        ({"out": "a"}, TypeError, "out is for evaluate"),
    ],
)
def test_a_mistake_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        cloudhop.record(**{"policy": "random"} | arguments)
