"""Other processors' kernels, compiled here, and the cache that nodes may share."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from distbli.core.arrays import unit
from distbli.core.kernels import PROCESSOR, kernel
from distbli.search.neighbours import nearest

SCRIPT = """
import sys, numpy as np
from distbli.search import neighbours, tile
given = np.load("in.npz")
np.save(sys.argv[1], neighbours.nearest(given["x"], given["y"], 5, 5))
print(tile.USED.octets or "portable")
"""
OLDER = {
    "avx2": ("haswell", "+avx,+avx2,+fma"),
    "ssse3": ("core2", "+ssse3"),
    "portable": ("x86-64", "+sse2"),
}


@pytest.mark.skipif(
    platform.machine() != "x86_64" or "+avx2" not in PROCESSOR[2], reason="needs AVX2 to run them"
)
def test_processors_that_share_a_cache_keep_their_own_kernels_and_get_the_same_bits(rng, tmp_path):
    x, y = (unit(rng.standard_normal((2000, 50), np.float32)) for _ in range(2))
    x[:3] = y[:3] = unit(np.float32([np.ones(50), np.arange(50) % 4 < 2, -np.ones(50)]))
    np.savez(tmp_path / "in.npz", x=x, y=y)
    running = {}
    for name, (processor, features) in OLDER.items():
        forced = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features}
        environment = os.environ | forced | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", SCRIPT, name]
        running[name] = subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
        )
    for name, process in running.items():
        assert name in process.communicate()[0]
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), nearest(x, y, 5, 5))
    # An index of its own for each processor, so no file's name depends on who came first.
    assert len(list(tmp_path.glob("cache/*/*_scan_tiles*.nbi"))) == len(OLDER)


def test_a_kernel_works_where_nothing_can_be_cached():
    scope = {}
    exec("def doubled(x): return 2 * x", scope)  # no file, and so no folder for its cache
    assert kernel()(scope["doubled"])(21) == 42
