"""Recording and playing, in files and in a real window."""

import os
import re
import shutil
import signal
import subprocess
import time

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

import cloudhop
from helpers import COMMAND, cloudhop_command, run_python


def seconds_of(path):
    if path.suffix == ".mp4":
        return (
            imageio_ffmpeg.count_frames_and_secs(path)[0]
            / next(imageio_ffmpeg.read_frames(path))["fps"]
        )
    with Image.open(path) as gif:
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert min(durations) >= 20
    return sum(durations) / 1000


@pytest.mark.parametrize("frame_skip", [1, 4])
@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_record_runs_at_the_games_speed(tmp_path, suffix, frame_skip):
    path = tmp_path / f"climb{suffix}"
    done = cloudhop_command(
        "record", "expert", "--level", 42, "-o", path, "--seconds", 1, "--frame-skip", frame_skip
    )
    height = cloudhop.evaluate("expert", levels=[42], time_limit=1, frame_skip=frame_skip).mean
    assert f"{height:.1f} m" in done.stdout, done.stderr
    assert seconds_of(path) == pytest.approx(1 + frame_skip / 60, abs=0.025)
    assert [*tmp_path.iterdir()] == [path]


def test_a_gif_shows_the_canvas(tmp_path):
    cloudhop_command("record", "solver", "--map", "wrap", "-o", tmp_path / "a.gif")
    env = gym.make("CloudHopTiles-v0", map="wrap", render_mode="rgb_array")
    env.reset()
    for action in cloudhop.solve(map="wrap").actions:
        env.step(action)
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.asarray(gif.convert("RGB"), int) - env.render()).mean() < 4


def test_a_failed_recording_keeps_the_old_file(tmp_path):
    (tmp_path / "bad.py").write_text("def act(rows): return [7]")
    (path := tmp_path / "a.gif").write_text("old")
    done = cloudhop_command("record", "bad:act", "-o", path, cwd=tmp_path)
    assert (done.returncode, path.read_text()) == (2, "old")
    assert "action 7" in done.stderr
    assert not [*tmp_path.glob(".*")]


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_video_that_does_not_fit_on_the_disk_is_an_error(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    (path := tmp_path / f"a{suffix}").write_text("old")
    done = cloudhop_command(
        *("record", "expert", "-o", path, "--seconds", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, done.stdout, path.read_text()) == (2, "", "old")
    assert str(path) in done.stderr
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(
    ("suffix", "ending"), [(".gif", "SIGTERM"), (".mp4", "SIGTERM"), (".gif", "SIGKILL")]
)
def test_a_stopped_recording_leaves_no_hidden_file(tmp_path, suffix, ending):
    (path := tmp_path / f"a{suffix}").write_text("old")
    words = ["record", "expert", "-o", str(path), "--time-limit", "none", "--seconds"]
    with subprocess.Popen([*COMMAND, *words, "3600"]) as process:
        while not [*tmp_path.glob(".*")]:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.Signals[ending])
    assert process.returncode != 0
    assert path.read_text() == "old"
    if ending == "SIGKILL":
        cloudhop_command(*words, 0.1)
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize(
    ("module", "words", "advice"),
    [
        ("PIL", "record expert -o a.gif", "pip install pillow"),
        ("imageio_ffmpeg", "record expert -o a.mp4", "pip install imageio-ffmpeg"),
        ("pygame", "play", "pip install pygame-ce"),
    ],
)
def test_a_missing_library_gives_one_line(tmp_path, module, words, advice):
    code = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name == {module!r}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
sys.argv[1:], sys.stderr = {words!r}.split(), sys.stdout
try: import cloudhop.__main__
except SystemExit as end: assert end.code == 2
"""
    (line,) = run_python(code, cwd=tmp_path).splitlines()
    assert line.endswith(advice)


@pytest.mark.parametrize("frame_skip", [2, 3])
def test_both_record_video_wrappers_run_at_the_games_speed(tmp_path, frame_skip):
    keywords = {"render_mode": "rgb_array", "frame_skip": frame_skip, "time_limit": 0.5}
    for name, wrap, env, action in [
        ("one", gym.wrappers.RecordVideo, gym.make("CloudHop-v0", **keywords), 1),
        (
            "many",
            gym.wrappers.vector.RecordVideo,
            gym.make_vec("CloudHop-v0", 2, **keywords),
            [1, 1],
        ),
    ]:
        recorder = wrap(env, str(tmp_path / name))
        recorder.reset(seed=0)
        for _ in range(30 // frame_skip):
            recorder.step(action)
        recorder.close()
        (video,) = (tmp_path / name).glob("*.mp4")
        assert seconds_of(video) == pytest.approx(0.5 + frame_skip / 60, abs=0.051)


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        assert not os.environ.get("CI"), "CI must install Xvfb and xdotool"
        pytest.skip("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "900x700x24",
        "-noreset",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "SDL_VIDEODRIVER": "x11",
        }
        server.terminate()


class Window:
    def __init__(self, display, *words):
        self.display, self.process = (
            display,
            subprocess.Popen([*COMMAND, "play", *words], env=display),
        )

    def do(self, *words):
        return subprocess.run(
            ["xdotool", *words], env=self.display, capture_output=True, text=True, check=False
        ).stdout

    def wait_for(self, pattern):
        """The title holds the same text as the bar under the game."""
        deadline, title = time.monotonic() + 30, ""
        while not re.search(pattern, title):
            assert time.monotonic() < deadline, f"{title!r} never matched {pattern!r}"
            title = self.do("search", "--class", ".", "getwindowname")

    def __enter__(self):
        try:
            self.wait_for("level")
        except AssertionError:
            self.process.kill()
            raise
        self.do("search", "--class", ".", "windowfocus")
        return self

    def __exit__(self, *error):
        self.do("key", "Escape")
        try:
            assert self.process.wait(20) == 0
        finally:
            self.process.kill()


def test_play_shows_the_expert_on_the_same_level(display):
    with Window(display, "--level", "42", "--time-limit", "2") as window:
        for level in (42, 43):
            keywords = {"levels": [level], "time_limit": 2, "frame_skip": 1}
            expert = cloudhop.evaluate("expert", **keywords).mean
            idle = cloudhop.evaluate(lambda rows: [1], **keywords).episodes[0]
            rival = rf"Expert {int(expert)} m \(time" if idle["outcome"] == 3 else "Expert"
            window.wait_for(rf"level {level}: You {int(idle['height'])} m \(.*{rival}")
            window.do("key", "n")


def test_keys_steer_jump_and_restart(display, tmp_path):
    (path := tmp_path / "map.txt").write_text("#...!...#\n#.......#\n#*..@....\n######...\n")
    with Window(display, "--map", str(path), "--auto-jump", "false") as window:
        for key, ending in [
            ("Left", "goal"),
            ("Right", "fell"),
            ("a", "goal"),
            ("d", "fell"),
            ("space", "struck"),
        ]:
            window.do("keydown", key)
            window.wait_for(ending)
            window.do("keyup", key, "key", "r")
            window.wait_for("You 0 m\n")


def test_human_mode_draws_the_canvas_in_a_window_at_the_games_speed(display):
    code = """
import gymnasium as gym, pygame, cloudhop
env = gym.make("CloudHop-v0", render_mode="human", frame_skip=2)
env.reset(seed=0)
env.step(2)
shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
print((shown == env.unwrapped.render()).all(), env.metadata["render_fps"])
"""
    assert run_python(code, env=display).split()[-2:] == ["True", "30"]


@pytest.mark.skipif(
    os.name != "posix" or os.uname().sysname != "Linux", reason="others always have a display"
)
def test_no_display_gives_one_line():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    done = cloudhop_command(
        "play",
        env={key: value for key, value in os.environ.items() if key not in hidden},
        timeout=60,
    )
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "no display" in done.stderr
