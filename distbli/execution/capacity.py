"""What a cluster's nodes can hold, and so how large an actor to ask for."""

import math
from dataclasses import dataclass
from functools import cached_property

GB = 10**9
_STEP = 1.25  # between the sizes of actors, so that there are few of them
# An estimate errs upwards, so a unit that is a little over still gets a whole node to try on.
_SLACK = 1.3


@dataclass(frozen=True)
class Node:
    """The cores, or GPUs, and the bytes of memory that a node offers to Ray."""

    slots: int
    memory: int


@dataclass(frozen=True)
class Capacity:
    """The live nodes that can hold an actor, by id. `can_grow` if an autoscaler may add more."""

    nodes: dict[str, Node]
    can_grow: bool = False

    @cached_property
    def slots(self) -> int:
        """How many actors the cores allow."""
        return sum(node.slots for node in self.nodes.values())

    @cached_property
    def memories(self) -> list[int]:
        """The different sizes of the nodes, rising."""
        return sorted({node.memory for node in self.nodes.values()})

    @property
    def largest(self) -> int:
        """The memory of the largest node; 0 without any."""
        return self.memories[-1] if self.memories else 0

    def share(self, most: float) -> int:
        """The memory that every core of every node can have at once, up to `most`."""
        return int(min([most, *(node.memory // node.slots for node in self.nodes.values())]))

    def size_for(self, need: int) -> int:
        """The bytes to reserve for a `need`: rounded up, but not so that fewer fit on a node."""
        step = math.ceil(_STEP ** math.ceil(math.log(need, _STEP)))
        for memory in self.memories:
            if need <= memory:
                return min(step, memory // (memory // need))
        return self.largest if need <= _SLACK * self.largest and not self.can_grow else step


def in_gb(size: float) -> str:
    """A number of bytes, for a message."""
    return f"{size / GB:.{2 if size < GB else 1}f} GB"
