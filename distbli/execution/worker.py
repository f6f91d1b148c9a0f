"""What runs inside an actor. It keeps nothing that a unit's result depends on."""

import os
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from importlib import import_module
from threading import Thread
from typing import Any, NamedTuple

import ray

from distbli.core.errors import DistbliError, StoreError
from distbli.execution.pool import Keep, execute, size_of
from distbli.store.records import Timing

_KEPT_INPUTS = 4
_CHECK_SECONDS = 30


class Outcome(NamedTuple):
    """How a unit ended. With a `timing`, it has a `value`, and an `error` is that of its `keep`."""

    value: Any = None
    timing: Timing | None = None
    is_kept: bool = False
    error: DistbliError | None = None


class Worker:
    """One actor. `home` is the user's, where Ray was started under another."""

    def __init__(self, home: str | None) -> None:
        if home is not None:
            os.environ["HOME"] = home
        self._node_id = ray.get_runtime_context().get_node_id()
        self._name = f"{socket.gethostname()}/{self._node_id[:8]}"
        self._recent: dict[str, Any] = {}

    def ready(
        self, modules: Sequence[str], check: Callable[[], None] | None
    ) -> tuple[str, str | None]:
        """Import the `modules` that units need. Returns the node's id, and why `check` failed."""
        # Thread limits reach only the libraries that are loaded, and timings leave imports out.
        for module in modules:
            import_module(module)
        problem = check and _problem(check)
        return self._node_id, problem and f"{socket.gethostname()}: {problem}"

    def run(
        self,
        stage: str,
        function: Callable[..., Any],
        threads: int,
        keep: Keep | None,
        keys: list[str | None],
        *arguments: Any,
    ) -> Outcome:
        """Run a unit, and `keep` its result. `keys` name the arguments that are shared."""
        values = list(map(self._familiar, keys, arguments))
        try:
            value, timing = execute(stage, function, values, self._name, threads)
        except DistbliError as error:
            return Outcome(error=error)
        try:
            return Outcome(keep(value, timing) if keep else value, timing, keep is not None)
        except StoreError as error:  # this node may be the one at fault, so the driver tries next
            return Outcome(value, timing, error=error)

    @ray.method(num_returns=2)
    def fetch(self, load: Callable[[], Any]) -> tuple[Outcome, Any]:
        """The size of a shared input, and the input. The driver owns it without ever getting it."""
        start = time.time()
        try:
            value = load()
        except DistbliError as error:
            return Outcome(error=error), None
        return Outcome(
            size_of(value), Timing("load", self._name, start, time.time() - start)
        ), value

    def _familiar(self, key: str | None, value: Any) -> Any:
        """The copy of a shared input that a recent unit used, with what it has cached since."""
        if key is None:
            return value
        value = self._recent[key] = self._recent.pop(key, value)
        if len(self._recent) > _KEPT_INPUTS:
            del self._recent[next(iter(self._recent))]
        return value


def _problem(check: Callable[[], None]) -> str | None:
    """In a thread, as a disk or a server that is out of reach may never answer."""
    answer: Future[str | None] = Future()

    def attempt() -> None:
        try:
            check()
            answer.set_result(None)
        except DistbliError as error:
            answer.set_result(str(error))

    Thread(target=attempt, daemon=True).start()
    try:
        return answer.result(_CHECK_SECONDS)
    except TimeoutError:
        return f"no answer from out in {_CHECK_SECONDS} s"
