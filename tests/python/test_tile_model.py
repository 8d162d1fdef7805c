"""The tile game against a plain model of docs/maps.md, which tries every tile at every tick."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

from cloudhop.envs import TilesEnv
from model import short_way


class Model:
    def __init__(self, rows, auto_jump, gravity, jump_speed, steer_speed):
        self.auto_jump, self.gravity, self.jump_speed = auto_jump, gravity, jump_speed
        self.stride = steer_speed // 60
        line = next(number for number, row in enumerate(rows) if "@" in row)
        self.x, self.y, self.best = 40 * rows[line].index("@") + 20, F(0), F(0)
        # By centre and top.
        self.tiles = {
            (40 * column + 20, 40 * (line - number + 1)): symbol
            for number, row in enumerate(rows)
            for column, symbol in enumerate(row)
            if symbol not in ".@"
        }
        borne = self.tiles.get((self.x, 0)) in ("#", "=")
        self.standing, self.v = borne and not auto_jump, F(jump_speed * (borne and auto_jump))

    def touching(self, wanted, x, y, inclusive=False):
        return [
            top
            for (centre, top), symbol in self.tiles.items()
            if symbol == wanted
            and abs(short_way(centre - x)) < 31
            and top - 72 < y
            and (y < top or (inclusive and y == top))
        ]

    def window(self):
        """The last 495 values of the observation."""
        planes = np.zeros((11, 5, 9), np.float32)
        for (centre, top), symbol in self.tiles.items():
            row = self.y // 40 + 7 - top // 40
            if 0 <= row < 11 and (symbol in "#*" or top >= self.best - 300):
                planes[row, "#=~!*".index(symbol), (centre // 40 - self.x // 40 + 4) % 9] = 1
        return planes.ravel()

    def tick(self, action):
        if self.standing and action >= 3:
            self.v = F(self.jump_speed)
        for _ in range(self.stride):
            if not self.touching("#", self.x + action % 3 - 1, self.y):
                self.x = (self.x + action % 3 - 1) % 360
        y, v = self.y + self.v / 60 - F(self.gravity, 7200), self.v - F(self.gravity, 60)
        over = [
            (top, "~!=".index(symbol), -abs(dx), dx, centre)
            for (centre, top), symbol in self.tiles.items()
            if symbol in "~!="
            and abs(dx := short_way(centre - self.x)) <= 31
            and abs(top - self.best) <= 300
        ]
        falling, landed_on = y < self.y, None
        if solids := self.touching("#", self.x, y, inclusive=falling):
            y, v, landed_on = (
                (F(max(solids)), 0, "#") if falling else (F(min(solids) - 72), F(0), None)
            )
        elif falling:
            for top, *_, centre in sorted(over, reverse=True):
                if y <= top <= self.y + 5:
                    symbol = self.tiles[centre, top]
                    if symbol != "=":
                        del self.tiles[centre, top]
                    if symbol != "~":
                        y, landed_on = F(top), symbol
                        break
        self.standing = landed_on in ("#", "=") and not self.auto_jump
        self.y, self.v = y, F(self.jump_speed * (not self.standing)) if landed_on else v
        if any(
            self.tiles.get((centre, top)) == "!" and top - 60 < y < top for top, *_, centre in over
        ):
            return 2
        self.best = max(self.best, y)
        return 1 if y < self.best - 332 else 4 if self.touching("*", self.x, y) else None


@pytest.mark.parametrize("seed", range(12))
def test_random_maps_rules_and_play(seed):
    chance, steps = random.Random(seed), 0
    for _ in range(40):
        weights = [
            chance.choice([15, 40, 100]),
            *(chance.uniform(0, most) for most in (8, 8, 4, 1.5, 0.2)),
        ]
        rows = ["".join(chance.choices(".#=~!*", weights, k=9)) for _ in range(24)]
        rows[15] = rows[15][:4] + "@" + rows[15][5:]
        gravity = chance.choice([1500, 6000, chance.randint(200, 6000)])
        rules = {
            "auto_jump": chance.random() < 0.5,
            "gravity": gravity,
            "jump_speed": math.isqrt(chance.choice([600, 427, 200]) * gravity),
            "steer_speed": chance.choice([300, 1320, 60 * chance.randint(1, 22)]),
        }
        frame_skip, plain = chance.choice([4, 4, 3, 2, 1]), Model(rows, **rules)
        env = TilesEnv(map="\n".join(rows), objective="height", frame_skip=frame_skip, **rules)
        env.reset()
        action = outcome = None
        for _ in range(60):
            action = (
                chance.randrange(env.action_space.n)
                if action is None or chance.random() < 0.3
                else action
            )
            before, (observation, reward, _, _, info) = plain.best, env.step(action)
            for _ in range(frame_skip):
                outcome = outcome or plain.tick(action)
            assert env.unwrapped.chick == (
                plain.x,
                float(plain.y),
                float(plain.v),
                float(plain.best),
            )
            assert (reward, info.get("outcome")) == (float((plain.best - before) / 10), outcome)
            assert (observation[17:] == plain.window()).all()
            steps += 1
            if outcome:
                break
    assert steps > 800
