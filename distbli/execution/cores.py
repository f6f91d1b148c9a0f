"""Independent calls on this machine's cores, without Ray. Their results come in order."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import TypeVar

from distbli.core.errors import WorkersLost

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


def on_processes(
    function: Callable[[Item], Value], items: Iterable[Item], processes: int
) -> Generator[Value, None, None]:
    """Like `on_threads`, for a function in Python. It, its items and its results must pickle.

    Each process imports the function's module anew, since a fork would copy Arrow's locks.
    """
    if processes == 1:
        yield from map(function, items)
        return
    executor = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield from _in_order(executor, function, items, _AHEAD * processes)
    except BrokenProcessPool:
        raise WorkersLost("a process was killed, probably for want of memory") from None


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_parent() -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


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
