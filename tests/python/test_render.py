"""The canvas, and pixel observations against it."""

import re

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from helpers import IDS, ROOT, assert_same

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
TEXT = np.s_[:36, :120]


def scenes(env_id="CloudHop-v0", count=12, **keywords):
    """States from all over the sky, or the maps."""
    envs = gym.make_vec(env_id, count, **keywords)
    observations, states = envs.reset(seed=0)[0], envs.get_state()
    act = cloudhop.policy("random" if "Tiles" in env_id else "greedy", env_id, seed=0, **keywords)
    for step in range(1, 800):
        observations = envs.step(act(observations))[0]
        states += envs.get_state() if step % 157 == 0 else []
    return states


def canvases(states, env_id="CloudHop-v0", **keywords):
    envs = gym.make_vec(env_id, len(states), render_mode="rgb_array", **keywords)
    envs.set_state(states)
    return np.stack(envs.render())


def averaging(cells, span):
    edges = np.arange(cells + 1)[:, None] * span / cells - np.arange(span)
    return (np.diff(edges.clip(0, 1), axis=0) * cells / span).astype(np.float32)


@pytest.mark.parametrize("env_id", IDS)
def test_a_frame_is_a_function_of_the_state_and_changes_nothing(env_id):
    env, twin = (gym.make(env_id, render_mode="rgb_array").unwrapped for _ in range(2))
    env.reset(seed=0)
    for _ in range(9):
        state, frame = env.get_state(), env.render()
        assert (frame.shape, frame.dtype, env.get_state()) == ((600, 360, 3), np.uint8, state)
        twin.set_state(state)
        assert_same(twin.render(), frame)
        assert_same(canvases([state] * 2, env_id)[1], frame)
        env.step(2)
        assert (env.render() != frame).any()


def filled_with(rows):
    return "\n".join([*(rows * 16)[:16], "....@....", "#########", *(rows * 10)[:10]])


CROWDED = {"cloud_width": 120, "gray_chance": 1, "storm_chance": 1, "start_height": 780}
DENSE = [*(filled_with([tile * 9]) for tile in "#=~!*"), filled_with(["#=#=#=#=#", "!#!#!#!#!"])]
# Each game's id, keywords, and column in the table of docs/pixels.md.
GAMES = {
    "default": ("CloudHop-v0", {}, 1),
    "crowded": ("CloudHop-v0", CROWDED | {"min_gap": 48, "max_gap": 48}, 1),
    "night": ("CloudHop-v0", {"flash_ticks": 4}, 1),
    "themes": ("CloudHop-v0", CROWDED | {"theme": "level"}, 2),
    "maps": ("CloudHopTiles-v0", {"map": [*cloudhop.maps.BUILT_IN]}, 3),
    "dense maps": ("CloudHopTiles-v0", {"map": DENSE}, 3),
}
SIZES = [(600, 360), (599, 359), (300, 180), (84, 84), (64, 64), (37, 53), (32, 32), (13, 150)]
SIZES += [(16, 16), (8, 8), (5, 3), (299, 1), (2, 1), (1, 1)]


def stated_errors(column, size):
    """The largest and the mean error that the manual allows."""
    manual = (ROOT / "docs" / "pixels.md").read_text()
    rows = re.findall(r"^\| (\d+) or more \|(.*)\|$", manual, re.MULTILINE)
    cells = next(cells for side, cells in rows if min(size) >= int(side))
    return map(float, cells.split("|")[column - 1].split("/"))


@pytest.mark.parametrize("game", GAMES)
def test_observations_are_as_near_the_area_averaged_canvas_as_the_manual_says(game):
    env_id, keywords, column = GAMES[game]
    states = scenes(env_id, 6, **keywords)[::2]

    def observe(obs_type, size):
        envs = gym.make_vec(env_id, len(states), obs_type=obs_type, image_size=size, **keywords)
        return envs.set_state(states)

    full, plain = canvases(states, env_id, **keywords), observe("rgb", (600, 360))
    full[:, *TEXT] = plain[:, *TEXT]
    assert (full == plain).all(), "without its text, the canvas is the largest observation"
    planes = np.ascontiguousarray(np.moveaxis(full, -1, 1), np.float32)
    for size in SIZES:
        exact = np.moveaxis(averaging(size[0], 600) @ planes @ averaging(size[1], 360).T, 1, -1)
        largest, mean = stated_errors(column, size)
        for obs_type, colours in [("rgb", exact), ("grayscale", exact @ LUMA[:, None])]:
            errors = np.abs(observe(obs_type, size) - colours)
            assert errors.max() <= largest, (size, obs_type)
            assert errors.mean((1, 2, 3)).max() <= mean, (size, obs_type)


def test_a_move_of_one_pixel_shows_at_64_by_64():
    env = gym.make(
        "CloudHopTiles-v0",
        map="....@....\n#########",
        auto_jump=False,
        steer_speed=60,
        frame_skip=1,
        obs_type="grayscale",
        image_size=(64, 64),
    )
    env.reset()
    assert len({env.step(2)[0].tobytes() for _ in range(40)}) == 40


def on_screen(clouds, best):
    """Each cloud with its top row, if the whole of it is in view and nothing else is near."""
    for cloud in clouds:
        row = 300 + int(np.floor(best + 0.5)) - cloud["y"]
        alone = (
            np.sum(
                (np.abs(clouds["y"] - cloud["y"]) < 40)
                & (np.abs((clouds["x"] - cloud["x"] + 180) % 360 - 180) < 170)
            )
            == 1
        )
        if 40 < row < 200 and alone:
            yield cloud, row


def glimpses(**keywords):
    """Frames, each with a cloud that is above the chick and so still there."""
    plain, pixels = (
        gym.make("CloudHop-v0", time_limit=None, cloud_width=keywords["cloud_width"]),
        gym.make("CloudHop-v0", time_limit=None, **keywords),
    )
    clouds = cloudhop.level(3, 2000, cloud_width=keywords["cloud_width"])
    expert, observation = (
        cloudhop.policy("expert", cloud_width=keywords["cloud_width"]),
        plain.reset(options={"level": 3})[0],
    )
    for step in range(1100):
        observation = plain.step(expert(observation))[0]
        if step % 7 == 0:
            frame = pixels.unwrapped.set_state(plain.unwrapped.get_state())
            for cloud, row in on_screen(clouds, plain.unwrapped.chick.best):
                yield frame.astype(int), cloud, row


@pytest.mark.parametrize("width", [60, 33, 120])
def test_clouds_fill_their_hit_boxes_also_across_the_edges(width):
    wrapped, kinds = 0, set()
    for frame, cloud, row in glimpses(cloud_width=width, obs_type="rgb", image_size=(600, 360)):
        patch = np.roll(frame, 180 - cloud["x"], axis=1)[
            row - 6 : row + 34, 180 - width // 2 - 6 : 186 + width // 2
        ]
        change = patch - np.median(patch[:, [0, 1, 2, -3, -2, -1]], axis=1, keepdims=True)
        stars = (
            np.abs(change[[0, 1, 2, 3, -4, -3, -2, -1]]).max()
            + np.abs(change[:, [0, 1, 2, 3, -4, -3, -2, -1]]).max()
            > 12
        )
        rows, columns = np.nonzero(np.abs(change).sum(-1) > 60)
        if not stars:
            assert (rows.min(), rows.max()) == pytest.approx((6, 33), abs=2)
            assert (columns.min(), columns.max()) == pytest.approx((6, width + 5), abs=2)
            wrapped += not width / 2 < cloud["x"] < 360 - width / 2
            kinds.add(cloud["kind"])
    assert wrapped > 3
    assert len(kinds) == 3


def test_the_three_kinds_differ_in_grayscale_at_64_by_64():
    shades, contrasts = {kind: [] for kind in cloudhop.Kind}, []
    for frame, cloud, row in glimpses(cloud_width=60, obs_type="grayscale", image_size=(64, 64)):
        line = frame[int((row + 15) * 64 / 600), :, 0]
        shade = np.median(line[(int(cloud["x"] * 64 / 360) + np.arange(-3, 4)) % 64])
        shades[cloud["kind"]].append(shade)
        contrasts.append(abs(shade - np.median(line)))
    white, gray, storm = shades.values()
    assert min(white) > max(gray) + 30
    assert min(gray) > max(storm) + 60
    assert min(contrasts) > 25


def chick_of(env):
    x, y, _, best = env.unwrapped.chick
    row = 300 + round(best) - round(y) - 32
    patch = np.roll(env.render(), 180 - int(x), axis=1)[row - 4 : row + 36, 160:200].astype(int)
    return patch[..., 0] > patch[..., 2] + 30


def test_the_chick_fills_its_box_faces_its_way_and_changes_as_it_falls():
    looks = {}
    for action in (0, 2):
        env = gym.make("CloudHopTiles-v0", map="@........\n=========", render_mode="rgb_array")
        env.reset()
        env.step(action)
        env.step(1)
        looks[action] = chick_of(env)
    assert np.mean(looks[0] != looks[2][:, ::-1]) < 0.01 < np.mean(looks[0] != looks[2])
    for _ in range(8):
        env.step(1)
    rows, columns = np.nonzero(falling := chick_of(env))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == pytest.approx(
        (4, 35, 4, 35), abs=1
    )
    assert np.mean(falling != looks[2]) > 0.03


def test_a_gray_cloud_is_seen_to_fall_apart():
    frames = {}
    for tile in "~.":
        env = gym.make(
            "CloudHopTiles-v0",
            map=f"....@....\n....{tile}....\n.........\n.........\n=========",
            render_mode="rgb_array",
        )
        env.reset()
        frames[tile] = [env.step(1) and env.render() for _ in range(8)]
    remains = [np.abs(a.astype(int) - b).sum() for a, b in zip(*frames.values(), strict=True)]
    assert remains[0] > remains[3] > remains[5] > 0 == remains[7]


def test_the_sky_deepens():
    frames = []
    for start_height in (0, 400, 1500):
        env = gym.make("CloudHop-v0", start_height=start_height, render_mode="rgb_array")
        env.reset(options={"level": 0})
        frames.append(env.render())
    low, middle, high = (np.median(frame @ LUMA) for frame in frames)
    assert low > middle + 10 > high + 20


def test_the_canvas_spells_the_height_that_was_climbed():
    # A start height tells the climb from the altitude.
    env = gym.make("CloudHop-v0", start_height=37, render_mode="rgb_array")
    observation, expert = env.reset(seed=0)[0], cloudhop.policy("expert", start_height=37)
    shapes = set()
    for _ in range(120):
        outlines = (env.render()[8:34] == [28, 44, 104]).all(-1)
        text = f"{int(env.unwrapped.chick.best // 10)}m "
        for left, letter in zip(range(8, 360, 16), text, strict=False):
            if letter != " ":
                shapes.add((letter, outlines[:, left : left + 13].tobytes()))
        assert not outlines[:, left + 8 :].any()
        observation = env.step(expert(observation))[0]
    assert len(text) == 5
    assert sorted(letter for letter, _ in shapes) == [*"0123456789m"]
    assert len({shape for _, shape in shapes}) == 11
