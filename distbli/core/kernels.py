"""Compiling with numba, for nodes that share an installation or cannot write to it."""

import hashlib
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.registry import cpu_target

# The target's triple, the processor's name, and its features, as in "+avx2,-avx512f".
PROCESSOR: tuple[str, str, str] = cpu_target.target_context.codegen().magic_tuple()
_TAG = hashlib.sha256(repr(PROCESSOR).encode()).hexdigest()[:10]
# No kernel is a C callback, and compiling its wrapper takes time.
_EVERY: dict[str, Any] = {"no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_EVERY, "error_model": "numpy", "no_cpython_wrapper": True}


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit(**options)` that frees the GIL and caches where it can."""

    def compiled(function: Callable[..., Any]) -> Any:
        # numba names a cache's files after this, and numbers them without a lock: under one name,
        # two processors that compile at the same time can each get the other's code.
        function.__qualname__ += f"_{_TAG}"
        try:
            return njit(cache=True, nogil=True, **_EVERY, **options)(function)
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            return njit(nogil=True, **_EVERY, **options)(function)

    return compiled


def loop_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A `kernel` that loops over the arrays that it is given, and neither makes nor returns one.

    numba then counts no references, in it or in its inner kernels, and compiles none of numpy's
    functions. That saves about a third of the time of compiling.
    """
    return kernel(_nrt=False, error_model="numpy", **options)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that only other kernels call. It compiles faster without a way in from Python."""
    return njit(**_INNER)(function)


def inlined_kernel(function: Callable[..., Any]) -> Any:
    """An `inner_kernel` for the hottest loops. It counts no references, so it makes no arrays."""
    options: dict[str, Any] = {"forceinline": True, "_nrt": False}
    return njit(**_INNER, **options)(function)
