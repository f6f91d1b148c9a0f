"""Units side by side in the driver's own process, for one large pair on a few cores.

Its threads share one copy of both tables and of their indexes, which each actor would make for
itself. That pays as long as few of them wait for the GIL, which the searches leave free.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from distbli.execution.inline import InlinePool

MOST_THREADS = 4


class ThreadedPool(InlinePool):
    """An `InlinePool` with a thread for each core. Its units must be safe to run in threads."""

    def __init__(self, cores: int) -> None:
        super().__init__(cores, workers=cores)
        # The limit is the process's, so the first unit to end would lift it for the others.
        self._one_blas_thread = threadpool_limits(1)

    @property
    def idle(self) -> int:
        """See `Pool.idle`."""
        return max(self.workers - len(self._units), 0)

    def close(self) -> None:
        """See `InlinePool.close`."""
        super().close()
        self._one_blas_thread.restore_original_limits()

    def _values(self, arguments: Sequence[Any]) -> list[Any]:
        """The first unit of a pair runs alone, and would load one table after the other."""
        with ThreadPoolExecutor(self.workers, "distbli-loader") as loaders:
            return list(loaders.map(self._value, arguments))
