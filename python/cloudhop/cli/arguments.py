"""Arguments that several commands share."""

import json
from typing import Annotated, Any

from cyclopts import Parameter

Env = Annotated[
    str | None,
    Parameter(
        name=["--env", "--env-id"], help="CloudHop-v0, unless --map makes it CloudHopTiles-v0."
    ),
]
Maps = Annotated[
    list[str] | None, Parameter(name="--map", help="A built-in map or a file. May be repeated.")
]
Keywords = Annotated[
    str,
    Parameter(help="Any keyword of the environment, as in --gravity 1200 or --time-limit none."),
]
Seed = Annotated[
    int, Parameter(help="Seeds sticky actions, sampling and the draw of training levels.")
]
Sample = Annotated[bool, Parameter(help="Sample actions rather than take the most likely.")]
FrameStack = Annotated[int, Parameter(help="Stack this many observations, as VecFrameStack does.")]
VecNormalize = Annotated[
    str | None, Parameter(help="The saved VecNormalize that a model was trained under, or false.")
]


def env_keywords(typed: dict[str, str], maps: list[str] | None) -> dict[str, Any]:
    keywords = {name.replace("-", "_"): _value(text) for name, text in typed.items()}
    return keywords | ({"map": maps} if maps else {})


def _value(text: str) -> Any:
    word = {"none": "null", "true": "true", "false": "false"}.get(text.lower(), text)
    try:
        return json.loads(f"[{word.strip('[]()')}]" if "," in word else word)
    except ValueError:
        return text


def statistics(vec_normalize: str | None) -> str | bool | None:
    return False if vec_normalize and vec_normalize.lower() == "false" else vec_normalize
