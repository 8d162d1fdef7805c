"""``cloudhop check``"""

import itertools
import json as json_text

from cloudhop.cli import arguments
from cloudhop.cli.arguments import Keywords
from cloudhop.levels import solve


def check(map: str, /, *, json: bool = False, **keywords: Keywords) -> int:
    """Say whether a map's goal can be reached, and by which actions. Exits with 1 if not.

    Args:
        map: A built-in map or a file.
        json: Print JSON, with every action spelled out.
    """
    height, actions, reaches_goal = solve(None, **arguments.env_keywords(keywords, [map]))
    if json:
        print(
            json_text.dumps(
                {"reaches_goal": reaches_goal, "height": height, "actions": actions.tolist()}
            )
        )
    elif reaches_goal:
        print(f"The goal can be reached, in {len(actions)} steps that climb {height:.1f} m.")
        runs = ((action, len([*steps])) for action, steps in itertools.groupby(actions.tolist()))
        print(
            "Actions:",
            " ".join(f"{action}x{count}" if count > 1 else str(action) for action, count in runs),
        )
    else:
        print(f"The goal cannot be reached in the time limit. The best climb is {height:.1f} m.")
    return 0 if reaches_goal else 1
