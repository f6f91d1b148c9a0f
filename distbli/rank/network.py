"""A small network of rectified linear units over named columns of evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from distbli.core.arrays import Floats, blocks

_BLOCK_CANDIDATES = 1024  # whose hidden units stay in the processor's cache


@dataclass(frozen=True)
class Network:
    """Gives each candidate one number. With one layer it is a linear model."""

    columns: dict[str, tuple[float, float]]  # each with the range that it was fitted on
    layers: list[tuple[Floats, Floats]]  # weights (outputs, inputs) and biases (outputs, 1)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Network":
        """A network from its JSON."""
        layers = [(np.float32(a), np.float32(b)[:, None]) for a, b in stored["layers"]]  # type: ignore[index]
        return cls(stored["columns"], layers)  # type: ignore[arg-type]

    def __call__(self, evidence: Mapping[str, Floats], shape: tuple[int, ...]) -> Floats:
        """The output for candidates of this shape. Evidence is held to the ranges of the fit."""
        table = np.empty((len(self.columns), *shape), np.float32)
        for row, (name, (low, high)) in zip(table, self.columns.items(), strict=True):
            np.clip(np.asarray(evidence[name], np.float32), low, high, out=row)
        inputs = table.reshape(len(table), -1)
        outputs = np.empty(inputs.shape[1], np.float32)
        for part in blocks(len(outputs), _BLOCK_CANDIDATES):
            outputs[part] = self._through_layers(inputs[:, part])
        return outputs.reshape(shape)

    def _through_layers(self, values: Floats) -> Floats:
        for at, (weights, biases) in enumerate(self.layers):
            values = weights @ (np.maximum(values, 0, out=values) if at else values)
            values += biases
        return values[0]
