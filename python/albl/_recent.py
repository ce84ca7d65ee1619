"""A small cache for values whose key is not the argument from which they are made."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keeps the ``count`` values that were used last."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._values: dict[Hashable, T] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def keep_latest(self) -> None:
        self._values = dict(list(self._values.items())[-1:])

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        value = self._values[key] = self._values.pop(key) if key in self._values else make()
        if len(self._values) > self._count:
            del self._values[next(iter(self._values))]
        return value
