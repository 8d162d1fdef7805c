"""The pictures of CloudHopThemes-v0 and CloudHopNight-v0."""

import functools

import gymnasium as gym
import numpy as np
import pytest

import cloudhop
from cloudhop import Kind

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LEVELS = range(4096)
# So that most levels show all three kinds of cloud at their start.
CROWDED = {"start_height": 780, "gray_chance": 1, "storm_chance": 1}
# The rows of a 64 x 64 frame below the start cloud, where there is only backdrop.
BELOW = np.s_[36:]


def first_frames(levels, env_id="CloudHopThemes-v0", **keywords):
    envs = gym.make_vec(env_id, len(levels), **keywords)
    envs.set_levels(levels, indices=range(len(levels)))
    return envs.reset(seed=0)[0]


@functools.cache
def centres():
    """For each level that shows them all clear of each other, the centres of a storm, a gray
    cloud, a white one and the chick, as a row and column of the canvas."""
    found = {}
    for level in LEVELS:
        clouds = cloudhop.level(level, 33, **CROWDED)
        # The last box is the chick's.
        xs, ys = np.append(clouds["x"], 180), np.append(clouds["y"], 32)
        near = (abs((xs[:, None] - xs + 180) % 360 - 180) < 66) & (abs(ys[:, None] - ys) < 34)
        near[0, -1] = near[-1, 0] = False
        clear = (near.sum(1) == 1) & (ys < 300)
        kinds = [Kind.STORM, Kind.GRAY, Kind.WHITE]
        picks = [np.flatnonzero(clear[:-1] & (clouds["kind"] == kind)) for kind in kinds]
        if clear[-1] and all(map(len, picks)):
            found[level] = [(314 - ys[pick[0]], xs[pick[0]]) for pick in picks] + [(284, 180)]
    return [*found], np.array([*found.values()])


def middles(frames, centres, half_width):
    """The pixels of the row through each frame's centre."""
    rows, columns = (centres * 64 // [600, 360]).T
    columns = (columns[:, None] + np.arange(-half_width, half_width + 1)) % 64
    return frames[np.arange(len(frames))[:, None], rows[:, None], columns]


@pytest.mark.parametrize("obs_type", ["rgb", "grayscale"])
def test_the_kinds_and_the_chick_stand_apart_in_every_theme(obs_type):
    levels, places = centres()
    assert len(levels) > 2000
    frames = first_frames(levels, obs_type=obs_type, **CROWDED)
    luma = frames @ LUMA if obs_type == "rgb" else frames[..., 0].astype(np.float32)
    rows = [middles(luma, places[:, thing], half) for thing, half in enumerate([3, 3, 3, 1])]
    storm, gray, white, chick = (np.median(row, 1) for row in rows)
    darkest, brightest = luma[:, BELOW].min((1, 2)), luma[:, BELOW].max((1, 2))

    assert (white - gray).min() >= 30
    assert (gray - storm).min() >= 30
    for cloud in (storm, gray, white):
        assert abs(chick - cloud).min() >= 25
    for thing in (storm, gray, white, chick):
        assert np.maximum(darkest - thing, thing - brightest).min() >= 25
    # A cloud's kind shows without another to compare it with: by lightning, cracks or neither.
    assert (rows[0].max(1) - storm).min() >= 30
    assert np.ptp(rows[1], axis=1).min() >= 10
    assert np.ptp(rows[2], axis=1).max() <= 3


def test_each_level_has_its_own_backdrop_colours_and_shapes():
    levels, places = centres()
    frames = first_frames(levels, **CROWDED)
    assert len({frame[BELOW].tobytes() for frame in frames}) == len(levels)
    for thing in range(4):
        colours = middles(frames, places[:, thing], 1)
        assert len({colour.tobytes() for colour in colours}) > len(levels) * 0.7
    # Neither the backdrop nor the chick is always the brighter of it and a white cloud.
    luma = frames @ LUMA
    white, chick = (middles(luma, places[:, thing], 0)[:, 0] for thing in (2, 3))
    assert 0.15 < np.mean(luma[:, BELOW].mean((1, 2)) > white) < 0.4
    assert 0.15 < np.mean(chick > white) < 0.4

    canvases = first_frames(range(200), obs_type="grayscale", image_size=(600, 360))[..., 0]
    start_clouds = canvases[:, 300:328, 150:210] == canvases[:, 314, 180, None, None]
    assert len({shape.tobytes() for shape in start_clouds}) >= 16


def test_a_theme_depends_on_the_level_alone():
    alone = first_frames([7])[0]
    assert (first_frames([2**63 - 1, 7, 8], num_threads=2)[1] == alone).all()
    assert (first_frames([7], cloud_width=90, gravity=1300)[0][BELOW] == alone[BELOW]).all()


def test_gray_is_the_luma_of_the_colours():
    colours, grays = (first_frames(range(256), obs_type=kind) for kind in ("rgb", "grayscale"))
    assert abs(colours @ LUMA - grays[..., 0]).max() < 5


@pytest.mark.parametrize("width", [33, 120])
def test_themed_clouds_fill_their_hit_boxes(width):
    keywords = {"obs_type": "grayscale", "image_size": (600, 360)}
    frames = first_frames(range(64), cloud_width=width, **keywords)[:, 300:340, :, 0].astype(int)
    for frame in frames:
        rows, columns = np.nonzero(abs(frame - frame[14, 180]) < 20)
        assert (rows.min(), rows.max()) == pytest.approx((0, 27), abs=1)
        assert (columns.min(), columns.max() + 1) == pytest.approx(
            (180 - width / 2, 180 + width / 2), abs=1
        )


@pytest.mark.parametrize("theme", ["day", "level"])
def test_the_dark_shows_the_chick_on_one_night_sky_and_a_flash_shows_the_day(theme):
    keywords = {"obs_type": "rgb", "image_size": (150, 90), "theme": theme}
    vectors = gym.make_vec("CloudHopNight-v0", 64)
    night, day = (gym.make_vec(id, 64, **keywords) for id in ("CloudHopNight-v0", "CloudHop-v0"))
    for envs in (vectors, night, day):
        envs.reset(seed=0)
    darks, flashes = [], 0
    for _ in range(50):
        actions = day.expert_actions()
        observations, frames, lit = (envs.step(actions)[0] for envs in (vectors, night, day))
        dark = ~observations[:, 5:].any(1)
        assert (frames[~dark] == lit[~dark]).all()
        flashes += np.sum(~dark)
        darks += zip(frames[dark][:8], observations[dark][:8], strict=True)
    assert flashes > 100
    sky = np.median([frame for frame, _ in darks], axis=0).astype(np.uint8)
    assert (sky @ LUMA).mean() < 30
    for frame, observation in darks:
        rows, columns = np.nonzero((frame != sky).any(-1))
        feet, centre = 75 - observation[1] * 83, (observation[4] + 1) * 45
        assert abs(rows + 0.5 - (feet - 4)).max() < 5
        assert abs((columns + 0.5 - centre + 45) % 90 - 45).max() < 5
        assert np.sum((frame - sky.astype(int)) @ LUMA > 100) > 20
