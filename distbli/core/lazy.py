"""A costly value that is made at its first use, and only once if several threads ask."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")


class Lazy(Generic[T]):
    """Unlike a `cached_property`, it can be shared by objects, and has a lock of its own."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._made: list[T] = []

    def get(self, make: Callable[[], T]) -> T:
        """The value, which `make` gives unless it is there."""
        with self._lock:
            if not self._made:
                self._made.append(make())
        return self._made[0]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A lock cannot be pickled, so a copy makes the value anew."""
        return Lazy, ()
