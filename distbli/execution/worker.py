"""What runs inside an actor. It keeps nothing that a unit's result depends on."""

import gc
import os
import socket
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import ray

from distbli.core.errors import DistbliError, StoreError
from distbli.execution.pool import Keep, RecentInputs, detached, execute, size_of
from distbli.store.records import Timing

_CHECK_SECONDS = 30


class Call(NamedTuple):
    """A unit, as one argument: Ray takes its time over each. Shared inputs have to go beside it."""

    stage: str
    function: Callable[..., Any]
    arguments: list[Any]  # with None for each shared one
    shared: dict[int, str]  # the fingerprints of those, by place
    threads: int = 1
    keep: Keep | None = None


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
        context = ray.get_runtime_context()
        if not context.get_accelerator_ids().get("GPU"):
            # Ray leaves all GPUs visible to such an actor, and torch would take another job's.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        self._node_id = context.get_node_id()
        self._name = f"{socket.gethostname()}/{self._node_id[:8]}"
        self._inputs = RecentInputs()

    def ready(
        self, modules: Sequence[str], check: Callable[[], None] | None
    ) -> tuple[str, str | None]:
        """Import the `modules` that units need. Returns the node's id, and why `check` failed."""
        # Thread limits reach only the libraries that are loaded, and timings leave imports out.
        for module in modules:
            import_module(module)
        gc.freeze()  # see `running.frozen_heap`
        problem = _problem(check) if check else None
        return self._node_id, f"{socket.gethostname()}: {problem}" if problem else None

    def run(self, call: Call, *shared: Any) -> Outcome:
        """Run a unit with the values of its `shared` inputs, and keep its result."""
        values, keep = call.arguments, call.keep
        for (place, key), value in zip(call.shared.items(), shared, strict=True):
            values[place] = self._inputs.get(key, lambda: value)  # noqa: B023 (called at once)
        try:
            value, timing = execute(call.stage, call.function, values, self._name, call.threads)
        except DistbliError as error:
            return Outcome(error=error)
        try:
            return Outcome(keep(value, timing) if keep else value, timing, is_kept=keep is not None)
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
        timing = Timing("load", self._name, start, time.time() - start)
        return Outcome(size_of(value), timing), value


def _problem(check: Callable[[], None]) -> str | None:
    """Why the check fails. A disk or a server that is out of reach may never answer."""
    try:
        detached(check).result(_CHECK_SECONDS)
    except DistbliError as error:
        return str(error)
    except TimeoutError:
        return f"no answer from out in {_CHECK_SECONDS} s"
    return None
