"""Bridges to scikit-activeml, which is imported only when one of them is first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from albl.adapters._expert import SkactivemlExpert
    from albl.adapters._strategy import SkactivemlStrategy

__all__ = ["SkactivemlExpert", "SkactivemlStrategy"]

_MODULES = {"SkactivemlExpert": "_expert", "SkactivemlStrategy": "_strategy"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        importlib.import_module("skactiveml")
    except ModuleNotFoundError as error:
        raise ImportError(f"{name} needs scikit-activeml: pip install scikit-activeml") from error
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
