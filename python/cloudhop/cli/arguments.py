"""Arguments that several commands share, and how their text becomes values."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import cyclopts
from cyclopts import Parameter, Token

from cloudhop.evaluation.protocol import MOST_EPISODES

Env = Annotated[
    str | None,
    Parameter(
        name=["--env", "--env-id"], help="CloudHop-v0, unless --map makes it CloudHopTiles-v1."
    ),
]
Maps = Annotated[
    list[str] | None,
    Parameter(name="--map", help="A built-in map, a file, a folder or a glob. May be repeated."),
]
Keywords = Annotated[
    str,
    Parameter(help="Any keyword of the environment, as in --gravity 1200 or --time-limit none."),
]
Episodes = Annotated[
    int | None,
    Parameter(
        help="How many. The default is 1000, rounded up so that maps are played equally often."
    ),
]
Levels = Annotated[str, Parameter(help="test, train, or ids such as 3,7,20-29.")]
Seed = Annotated[
    int, Parameter(help="Seeds sticky actions, sampling and the draw of training levels.")
]
Sample = Annotated[bool, Parameter(help="Sample actions rather than take the most likely.")]
ChannelsFirst = Annotated[
    bool | None, Parameter(help="Hand images over as (channels, height, width).")
]
FrameStack = Annotated[
    int | None, Parameter(help="Stack this many observations, as VecFrameStack does.")
]
VecNormalize = Annotated[
    str | None, Parameter(help="The saved VecNormalize that a model was trained under, or false.")
]
Load = Annotated[
    str | None,
    Parameter(help="The module:name of a function from a path to a policy. It loads every file."),
]


def convert(hint: Any, tokens: Sequence[Token]) -> Any:
    """As Cyclopts converts, except that it would round a fraction, and leave a ``~`` as it is."""
    value = cyclopts.convert(hint, tokens)
    has_digits_to_lose = type(value) is int and re.search(r"\.|[eE]-", tokens[0].value)
    if has_digits_to_lose and Decimal(tokens[0].value) != value:
        raise ValueError("must be a whole number")
    return value.expanduser() if isinstance(value, Path) else value


def env_keywords(typed: dict[str, str], maps: list[str] | None) -> dict[str, Any]:
    keywords = {name.replace("-", "_"): keyword_value(text) for name, text in typed.items()}
    return keywords | ({"map": maps} if maps else {})


def keyword_value(text: str) -> Any:
    """JSON, or a word, a number or a list of numbers as people type them."""
    word = text.strip()
    if re.fullmatch(r"\d+[eE]\d{1,2}", word):
        return int(Decimal(word))
    for read in (json.loads, int, float):
        try:
            return read(word)
        except ValueError:
            continue
    if "," in word and "{" not in word:
        return [*map(keyword_value, word.strip("[]()").split(","))]
    return {"none": None, "true": True, "false": False}.get(word.lower(), text)


def statistics(vec_normalize: str | None) -> str | bool | None:
    return False if vec_normalize and vec_normalize.lower() == "false" else vec_normalize


def levels(text: str) -> str | range | list[int]:
    if text in ("test", "train"):
        return text
    ends = [[end.strip() for end in part.split("-")] for part in text.split(",")]
    if not all(len(pair) <= 2 and all(map(str.isdecimal, pair)) for pair in ends):
        raise ValueError(f"--levels must be test, train or ids such as 3,7,20-29, not {text!r}")
    spans = [range(int(pair[0]), int(pair[-1]) + 1) for pair in ends]
    lengths = [span.stop - span.start for span in spans]
    if min(lengths) < 1 or sum(lengths) > MOST_EPISODES:
        raise ValueError(f"--levels has a range that is backward or too long: {text!r}")
    return spans[0] if len(spans) == 1 else [level for span in spans for level in span]
