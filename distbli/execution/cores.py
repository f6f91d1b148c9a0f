"""Independent calls on this machine's cores, without Ray. Their results come in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
_AHEAD = 2  # calls for each core, so that none is idle while the caller uses a result


def on_threads(
    function: Callable[[Item], Value], items: Iterable[Item], threads: int
) -> Generator[Value, None, None]:
    """`map` for a function that spends its time outside Python, as in Arrow.

    An error is raised where its result would have come. Close the generator to stop early.
    """
    if threads == 1:
        yield from map(function, items)
    else:
        yield from _in_order(ThreadPoolExecutor(threads), function, items, _AHEAD * threads)


def _in_order(
    executor: Executor, function: Callable[[Item], Value], items: Iterable[Item], ahead: int
) -> Generator[Value, None, None]:
    """Unlike `Executor.map`, it holds at most `ahead` results that nobody has taken yet."""
    begun: deque[Future[Value]] = deque()
    try:
        for item in items:
            begun.append(executor.submit(function, item))
            if len(begun) == ahead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
