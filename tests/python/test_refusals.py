"""A refusal of a rule says which values would do, and the plain model agrees with it."""

import random
import re

import pytest

import cloudhop
import model

RANGES = {
    "gravity": range(200, 6001),
    "jump_speed": range(100, 2001),
    "steer_speed": range(60, 1321, 60),
    "cloud_width": range(2, 151),
    "min_gap": range(48, 301),
    "max_gap": range(48, 301),
}


def refusal(**rules):
    try:
        cloudhop.envs.CloudHopEnv(**rules)
    except ValueError as error:
        return str(error)
    return None


def read_advice(message):
    """The rules to put back first, and for each rule that is named, its runs of values."""
    advice = message.split(". ", 1)[1]
    first = {name: float(value) for name, value in re.findall(r"(\w+) at ([\d.]+)", advice)}
    choices = re.findall(r"(\w+_\w+|gravity)(?: can be)? (\d[\d tor]*) px", advice)
    return first, {
        name: [[int(end) for end in run.split(" to ")] for run in runs.split(" or ")]
        for name, runs in choices
    }


def test_the_advice_is_exactly_what_the_plain_model_accepts():
    draws, several = random.Random(0), []
    for rules in (model.random_values(draws) for _ in range(150)):
        message = refusal(**rules)
        assert (message is None) == model.Rules(**rules).are_valid(), rules
        if message is None:
            continue
        first, choices = read_advice(message)
        several.append(bool(first))
        assert choices, message
        for name, runs in choices.items():
            step, others = RANGES[name].step, rules | {k: int(v) for k, v in first.items()}
            edges = {end + beyond for run in runs for end in run for beyond in (-step, 0, step)}
            for value in (edges & set(RANGES[name])) | set(draws.sample(RANGES[name], 5)):
                is_advised = any(run[0] <= value <= run[-1] for run in runs)
                assert model.Rules(**others | {name: value}).are_valid() == is_advised, message
    assert 10 < sum(several) < len(several) - 10


@pytest.mark.parametrize(
    ("rules", "advice"),
    [
        ({"max_gap": 220}, "max_gap can be 55 to 213 px, or jump_speed 813 to 948 px/s"),
        ({"gravity": 100}, "gravity can be 1067 to 2000 px/s²"),
        ({"gravity": 1500.5}, "gravity can be 1067 to 2000 px/s²"),
        ({"steer_speed": 310}, "steer_speed can be 180 to 1200 px/s in steps of 60"),
        (
            {"min_gap": 10, "cloud_width": 0},
            "with min_gap at 55 px, cloud_width can be 2 to 138 px",
        ),
        ({"start_height": 0.5}, "a whole number from 0 to 1000000 m"),
        ({"storm_chance": 2}, "from 0 to 1"),
    ],
)
def test_each_kind_of_refusal_gives_values(rules, advice):
    assert advice in refusal(**rules)
