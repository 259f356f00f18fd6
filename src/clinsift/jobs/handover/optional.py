"""Libraries that come with an extra."""

from importlib import import_module
from typing import Any

from clinsift.core import ModelError


def optional_module(name: str, *, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ModelError(
            f"This needs the {extra} extra. In clinsift's source folder, run: pip install '.[{extra}]'"
        ) from error
