"""Imports of libraries that only some features need."""

import importlib
from typing import Any


def require(module: str, purpose: str, distribution: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        name = distribution or error.name
        raise ModuleNotFoundError(f"{purpose} needs {name}: pip install {name}") from None
