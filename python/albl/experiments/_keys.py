"""Fingerprints of settings, under which finished runs are stored.

A fingerprint is the hash of a pickle. A plain one names a class without its code, so that an edited
strategy would get the old one's results. Here code stands for its release, or else for itself.
"""

import dis
import hashlib
import importlib
import inspect
import io
import marshal
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd


def fingerprint(value: object) -> str:
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return hashlib.sha256(stream.getvalue()).hexdigest()[:32]


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, protocol=4)
        self._described: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        """Return what to pickle in the value's place, or None for the value itself."""
        match value:
            case str():  # A pickle tells whether equal strings are one object.
                return ascii(value).encode()
            case set() | frozenset():
                return sorted(map(fingerprint, value))
            case np.ndarray() | pd.DataFrame() | pd.Series():
                return joblib.hash(value, coerce_mmap=True)
            case ModuleType():
                return [value.__name__, _release(value.__name__) or _source(value)]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case CodeType():
                # Not its source: lambdas share a line, and a file may be newer than what runs.
                nowhere: Any = {"co_filename": "", "co_firstlineno": 1, "co_linetable": b""}
                return [marshal.dumps(value.replace(co_consts=(), **nowhere), 2), value.co_consts]
            case type() | FunctionType():
                name = [value.__module__, value.__qualname__, _release(value.__module__)]
                if id(value) in self._described:  # Functions may call each other.
                    return name
                self._described.add(id(value))
                cells = value.__closure__ or () if isinstance(value, FunctionType) else ()
                return [name, [cell.cell_contents for cell in cells], name[2] or _definition(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        with suppress(TypeError, RuntimeError):
            if not isinstance(reduced := value.__reduce_ex__(4), str):
                return reduced
            # Pickled by name, as a cached function is.
            return list, ([reduced, getattr(value, "__wrapped__", None)],)
        return type(value), ()  # A lock or an open file is no setting.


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


def _definition(value: type | FunctionType) -> list[Any]:
    if isinstance(value, type):
        members = vars(value).items()
        own = {name: one for name, one in members if name[:2] != "__" or inspect.isfunction(one)}
        return [value.__bases__, own]
    codes = list(_with_inner(value.__code__))
    names, scope = sorted({name for code in codes for name in code.co_names}), value.__globals__
    used = [(name, scope[name]) for name in names if name in scope]
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                used.append((step.argval, importlib.import_module(step.argval)))
    # The list grows as it is read: `lab.scores.LIMIT` leads from a module to another, and on.
    for _, module in used:
        if isinstance(module, ModuleType) and not _release(module.__name__):
            found = ((f"{module.__name__}.{name}", name) for name in names if name in vars(module))
            used += [(path, vars(module)[name]) for path, name in found if path not in dict(used)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, used]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
