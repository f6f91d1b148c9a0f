"""A hash table of pairs of word numbers, for kernels. Values live in arrays beside its keys."""

import numpy as np

from distbli.core.kernels import kernel

EMPTY = -1
FULLEST = 0.7  # the share of its slots that a table may fill


@kernel(inline="always")
def slot_of(table: np.ndarray, key: int) -> int:
    """The slot that holds the key, or else the EMPTY one where it belongs."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    slot = int(np.int64(mixed * np.uint64(len(table)) >> np.uint64(32)))
    while table[slot] != key and table[slot] != EMPTY:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


def table_of(keys: np.ndarray, room: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A table of these distinct keys with room for so many more, and the slot of each key."""
    table = np.full(int((len(keys) + room) / FULLEST) + 2, EMPTY, np.int64)
    slots = np.empty(len(keys), np.uint32)
    _insert(table, keys, slots)
    return table, slots


@kernel()
def _insert(table: np.ndarray, keys: np.ndarray, slots: np.ndarray) -> None:
    for at in range(len(keys)):
        slots[at] = slot = slot_of(table, keys[at])
        table[slot] = keys[at]
