"""``cloudhop play``"""

import os
import random
import sys
import time
from typing import Any

import gymnasium as gym

from cloudhop import _core
from cloudhop._optional import require
from cloudhop.cli import arguments
from cloudhop.cli.arguments import Env, Keywords, Maps
from cloudhop.enums import Outcome
from cloudhop.envs.base import TICKS_PER_SECOND
from cloudhop.envs.registry import definition_of, resolve_id

_WIDTH, _HEIGHT, _BAR, _GAP = 360, 600, 56, 6
_DISPLAY_VARIABLES = "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"
_ENDINGS = {
    Outcome.FELL: "fell",
    Outcome.STORM: "struck",
    Outcome.TIME: "time's up",
    Outcome.GOAL: "goal!",
}


class _Climber:
    """One side of the window."""

    def __init__(self, name: str, env_id: str, keywords: dict[str, Any]) -> None:
        self.name, self.env = name, gym.make(env_id, render_mode="rgb_array", **keywords)

    def start(self, level: int) -> None:
        self.env.reset(options={"level": level})
        self.height, self.ending = 0.0, ""

    def step(self, action: int) -> None:
        if not self.ending:
            _, reward, _, _, info = self.env.step(action)
            self.height += float(reward)
            self.ending = f" ({_ENDINGS[info['outcome']]})" if info else ""

    def __str__(self) -> str:
        return f"{self.name} {int(self.height)} m{self.ending}"


def play(
    *, level: int | None = None, env: Env = None, maps: Maps = None, **keywords: Keywords
) -> None:
    """Play in a window, beside the expert on the same level.

    Steer with the arrow keys or A and D. R restarts, N takes a new level, and Esc quits. On a map
    with --auto-jump false, jump with Space, Up or W.

    Args:
        level: The level's id, or the index of a map. The default is a random one.
    """
    settings: dict[str, Any] = {"frame_skip": 1} | arguments.env_keywords(keywords, maps)
    env_id, game = (
        resolve_id(env, settings),
        definition_of(env, settings, ignore_wrappers=True).config,
    )
    level_count = game.map_count or _core.FIRST_TEST_LEVEL
    level = random.randrange(level_count) if level is None else level
    you = _Climber("You", env_id, settings)
    rivals = [] if game.map_count else [_Climber("Expert", env_id, settings)]
    climbers = [you, *rivals]
    for climber in climbers:
        climber.start(level)

    pygame = _open_display()
    screen = pygame.display.set_mode((len(climbers) * (_WIDTH + _GAP) - _GAP, _HEIGHT + _BAR))
    fonts, due = [pygame.font.Font(None, size) for size in (30, 20)], time.monotonic()
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                pygame.quit()
                return
            if key == pygame.K_n:
                level = (level + 1) % level_count
            for climber in climbers if key in (pygame.K_n, pygame.K_r) else []:
                climber.start(level)
        if not you.ending:
            you.step(_action(pygame, game.action_count))
            for rival in rivals:
                rival.step(rival.env.get_wrapper_attr("expert_actions")())
        _draw(pygame, screen, fonts, climbers, level)
        # Pygame's own clock rounds a frame to whole milliseconds, and so runs 4% fast.
        due = max(due + game.frame_skip / TICKS_PER_SECOND, time.monotonic() - 0.1)
        time.sleep(max(0.0, due - time.monotonic()))


def _open_display() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = require("pygame", "cloudhop play", "pygame-ce")
    advice = "no display to open a window on: set DISPLAY, or make a video with cloudhop record"
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise OSError(advice)
    try:
        pygame.display.init()
    except pygame.error as error:
        raise OSError(f"{advice} ({error})") from None
    # If the display does not answer, SDL falls back to a window that nobody can see.
    if (
        pygame.display.get_driver() in ("offscreen", "dummy")
        and "SDL_VIDEODRIVER" not in os.environ
    ):
        raise OSError(advice)
    pygame.font.init()
    return pygame


def _action(pygame: Any, action_count: int) -> int:
    down = pygame.key.get_pressed()
    left, right = down[pygame.K_LEFT] or down[pygame.K_a], down[pygame.K_RIGHT] or down[pygame.K_d]
    jumps = action_count > 3 and (down[pygame.K_SPACE] or down[pygame.K_UP] or down[pygame.K_w])
    return int(1 + right - left + 3 * jumps)


def _draw(pygame: Any, screen: Any, fonts: list[Any], climbers: list[_Climber], level: int) -> None:
    screen.fill((24, 30, 60))
    for place, climber in enumerate(climbers):
        left = place * (_WIDTH + _GAP)
        screen.blit(
            pygame.image.frombuffer(climber.env.render(), (_WIDTH, _HEIGHT), "RGB"), (left, 0)
        )
        screen.blit(fonts[0].render(str(climber), True, (255, 226, 70)), (left + 10, _HEIGHT + 8))
    keys = f"Level {level}   R restart   N next   Esc quit"
    screen.blit(fonts[1].render(keys, True, (190, 200, 230)), (10, _HEIGHT + 36))
    pygame.display.set_caption(f"Cloud Hop, level {level}: {', '.join(map(str, climbers))}")
    pygame.display.flip()
