"""Fingerprints of settings, under which finished runs are stored.

A pickle would not do: it names a class without its code, so that an edited strategy would get the
old one's results, and its bytes differ between equal objects.
"""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd


def fingerprint(value: object) -> str:
    """Hash a value's state, with the release or else the code of its classes and functions."""
    return hashlib.sha256(repr(_describe(value, ())).encode()).hexdigest()[:32]


def _describe(value: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bytes | int | float | complex):
        return value
    if id(value) in parents:
        return "cycle"
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return joblib.hash(value, coerce_mmap=True)
    parts = [_describe(part, (*parents, id(value))) for part in _parts(value)]
    return sorted(parts, key=repr) if isinstance(value, set | frozenset) else parts


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset | type(iter([]))):
        yield from value
    elif isinstance(value, ModuleType):
        yield from (value.__name__, _release(value.__name__) or _source(value))
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, type | FunctionType):
        release = _release(value.__module__)
        yield from (value.__module__, value.__qualname__, release)
        if release is None:
            yield from _definition(value)
        if isinstance(value, FunctionType):
            yield [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif isinstance(value, property):
        yield value.fget
    else:
        yield type(value)
        try:
            yield value.__reduce_ex__(4)
        except TypeError:  # A lock or an open file is no setting.
            return


def _release(module: str | None) -> str | None:
    """Name the release that a module belongs to; None for code that its user may be editing."""
    name = (module or "builtins").partition(".")[0]
    if name in sys.stdlib_module_names:
        return "standard library"
    package = sys.modules.get(name)
    folders = Path(getattr(package, "__file__", None) or "").parts
    if name == "albl" or {"site-packages", "dist-packages"}.intersection(folders):
        return getattr(package, "__version__", None)
    return None


def _source(module: ModuleType) -> bytes | None:
    path = Path(getattr(module, "__file__", None) or "")
    return path.read_bytes() if path.is_file() else None


def _definition(value: type | FunctionType) -> Iterator[Any]:
    if isinstance(value, type):
        yield value.__bases__
        yield {
            name: member
            for name, member in vars(value).items()
            if not name.startswith("__") or isinstance(member, FunctionType)
        }
    else:
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        scope = value.__globals__
        yield {name: scope[name] for name in _names(value.__code__) if name in scope}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
