"""A slow, plain model of docs/rules.md, in exact fractions. It shares no code with the product."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction as F

WHITE, GRAY, STORM = range(3)
FELL, STRUCK, TIME = 1, 2, 3
WORD = 2**64
DEFAULT = {
    "gravity": 1500,
    "jump_speed": 800,
    "steer_speed": 300,
    "cloud_width": 60,
    "min_gap": 55,
    "max_gap": 150,
    "gray_chance": 0.5,
    "storm_chance": 0.5,
    "start_height": 0,
}
HARD = DEFAULT | {"cloud_width": 32, "start_height": 780, "gray_chance": 1, "storm_chance": 1}


def short_way(dx):
    return (dx + 180) % 360 - 180


class Rules:
    def __init__(self, **values):
        self.__dict__.update(DEFAULT | values)
        self.reach = F(self.cloud_width, 2) + 11
        self.stride = F(self.steer_speed, 60)
        self.peak_tick = 60 * self.jump_speed // self.gravity
        self.dodge = math.floor(self.reach / self.stride) + 4
        self.last = max((t for t in range(300) if self.rise(t) >= self.max_gap), default=0)
        self.lowest_storm = math.ceil(self.rise(min(self.dodge, self.peak_tick))) + 70
        self.clearance = math.ceil(
            max(2 * self.reach + 4 * self.stride, 360 - self.stride * (self.dodge + self.last - 4))
        )

    def rise(self, t):
        return F(self.jump_speed * t, 60) - F(self.gravity * t * t, 7200)

    def are_valid(self):
        return (
            48 <= self.min_gap <= self.max_gap <= self.rise(self.peak_tick)
            and self.steer_speed % 60 == 0
            and F(self.jump_speed**2, 2 * self.gravity) <= 300
            and 2 * self.stride <= self.reach
            and self.stride * (self.last - 2) >= 180 - self.reach
            and self.clearance <= 180
        )


def random_values(random):
    """Within each rule's own range, but not always valid together."""
    min_gap = random.choice([48, random.randint(48, 120)])
    return {
        "gravity": random.randint(200, 6000),
        "jump_speed": random.randint(100, 2000),
        "steer_speed": 60 * random.randint(1, 22),
        "cloud_width": random.randint(2, 150),
        "min_gap": min_gap,
        "max_gap": random.choice([min_gap, random.randint(48, 300)]),
        "gray_chance": random.choice([1.0, random.random()]),
        "storm_chance": random.choice([1.0, random.random()]),
        "start_height": random.choice([0, random.randint(0, 2000)]),
    }


def random_rules(random):
    return next(v for v in iter(lambda: random_values(random), None) if Rules(**v).are_valid())


def split_mix(key, index):
    word = (key + (index + 1) * 0x9E3779B97F4A7C15) % WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def random_fractions(level):
    key = split_mix(level, 0)
    state = split_mix(key, 0) * WORD + split_mix(key, 1) | 1
    while True:
        state = state * 0x2360ED051FC65DA44385DF649FCCF645 % WORD**2
        folded, turn = (state >> 64 ^ state) % WORD, state >> 122
        yield Draws(F((folded >> turn | folded << 64 - turn) % WORD, WORD))


@dataclass
class Draws:
    rest: F

    def between(self, low, high):
        whole, self.rest = divmod(self.rest * (high - low + 1), 1)
        return low + whole


@dataclass(eq=False)
class Cloud:
    x: int
    top: int
    kind: int
    gone: bool = False


def clouds_of(level, rules):
    """In rising order, without end."""
    words, white, storm = random_fractions(level), Cloud(180, 0, WHITE), None
    yield white
    while True:
        h = F(white.top, 10) + rules.start_height
        ramp = F(3, 10) + F(7, 10) * min(1, h / 780)
        if storm and white.top >= storm.top + 32:
            storm = None
        if h >= 50 and storm is None:
            draws, offset = next(words), math.floor(rules.reach)
            top = white.top + rules.lowest_storm + draws.between(0, 60)
            x = (white.x + draws.between(-offset, offset)) % 360
            if draws.rest < F(rules.storm_chance) * ramp:
                storm = Cloud(x, top, STORM)

        draws = next(words)
        widest = math.floor(min(rules.max_gap, rules.min_gap + 30 + h / 12))
        top = white.top + draws.between(rules.min_gap, widest)
        if storm and top < storm.top + 32:
            x = (storm.x + draws.between(rules.clearance, 360 - rules.clearance)) % 360
        else:
            x = draws.between(0, 359)

        gray_top = draws.between(white.top + 24, top - 24)
        gray = Cloud(draws.between(0, 359), gray_top, GRAY)
        if storm and white.top < storm.top <= top:
            yield storm
        elif draws.rest < F(rules.gray_chance) * ramp:
            yield gray
        white = Cloud(x, top, WHITE)
        yield white


class Model:
    def __init__(self, level, frame_skip=4, time_limit=60, **rules):
        self.rules, self.frame_skip, self.time_limit = Rules(**rules), frame_skip, time_limit
        self.upcoming = clouds_of(level, self.rules)
        self.clouds = [next(self.upcoming)]
        self.x, self.y, self.v, self.best = 180, F(0), F(self.rules.jump_speed), F(0)
        self.steer = self.ticks = 0

    def visible(self):
        while self.clouds[-1].top < self.best + 1500:
            self.clouds.append(next(self.upcoming))
        low, high = math.ceil(self.best - 300), math.floor(self.best + 300)
        return [cloud for cloud in self.clouds if low <= cloud.top <= high and not cloud.gone]

    def tick(self):
        rules = self.rules
        self.x = int(self.x + self.steer * rules.stride) % 360
        y, v = self.y + self.v / 60 - F(rules.gravity, 7200), self.v - F(rules.gravity, 60)
        over = [
            cloud for cloud in self.visible() if abs(short_way(cloud.x - self.x)) <= rules.reach
        ]
        if y < self.y:
            for cloud in reversed(over):
                if y <= cloud.top <= self.y + 5:
                    cloud.gone = cloud.kind != WHITE
                    if cloud.kind != GRAY:
                        y, v = F(cloud.top), F(rules.jump_speed)
                        break
        self.y, self.v = y, v
        if any(c.kind == STORM and not c.gone and y < c.top and y + 32 > c.top - 28 for c in over):
            return STRUCK
        self.best = max(self.best, y)
        return FELL if y + 32 < self.best - 300 else None

    def step(self, action):
        """Returns the reward and the outcome, if any."""
        self.steer, before, outcome = action - 1, self.best, None
        for _ in range(self.frame_skip):
            outcome = outcome or self.tick()
        self.ticks += self.frame_skip
        if not outcome and self.ticks >= 60 * self.time_limit:
            outcome = TIME
        return (self.best - before) / 10, outcome

    def observe(self):
        rules, visible = self.rules, self.visible()
        head = [
            self.v / (F(3, 2) * rules.jump_speed),
            (self.y - self.best) / 332,
            (self.best / 10 + rules.start_height) / 780,
            self.steer,
            F(self.x, 180) - 1,
        ]
        storm = next((c for c in visible if c.kind == STORM and c.top > self.y), None)
        head += (
            [1, F(short_way(storm.x - self.x), 180), (storm.top - self.y) / 600]
            if storm
            else [0] * 3
        )
        floor = math.floor(self.y)
        first_above = sum(cloud.top <= floor for cloud in self.clouds)
        columns = []
        for index in range(first_above - 4, first_above + 4):
            cloud = self.clouds[index] if index >= 0 else None
            if cloud in visible:
                dx, dy = F(short_way(cloud.x - self.x), 180), (cloud.top - self.y) / 300
                columns.append([dx, dy, *(cloud.kind == kind for kind in range(3))])
            else:
                columns.append([0] * 5)
        values = itertools.chain(head, *zip(*columns, strict=True))
        return [min(1.0, max(-1.0, float(value))) for value in values]
