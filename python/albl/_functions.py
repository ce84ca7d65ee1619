"""The functions that users give as rules, rewards and features."""

import inspect
from typing import Any


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # Of a partial.
    return str(getattr(function, "__name__", type(function).__name__))


def check_function(function: Any, setting: str, *arguments: str) -> None:
    """Refuse now what would fail only after the first labels."""
    expected = f"{setting} must be a function of ({', '.join(arguments)})"
    if isinstance(function, type):
        raise TypeError(f"{expected}, not a class: write {function.__name__}()")
    if not callable(function):
        raise TypeError(f"{expected}, not {function!r}")
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError as error:
        raise TypeError(f"{expected}, and {name_of(function)} is not: {error}") from None
    except ValueError:  # Compiled functions may have no signature.
        pass
