# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.gru_cell - recognise the arithmetic of a GRU in the body of a loop
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from tf2onnx.rewriter.rnn_cells import ACTIVATIONS, Affine, Cell, CellMatcher
from tf2onnx.tf_nodes import ADD


class GruMatcher(CellMatcher):
    def match(self, new_h: str) -> Iterator[Cell]:
        """new_h = z * h + (1 - z) * activation(candidate)."""
        for kept, added in self._operands(new_h, *ADD):
            for (z, h), (rest, squashed) in product(self._operands(kept, "Mul"), self._operands(added, "Mul")):
                sub, last = self.loop.producer(rest), self.loop.producer(squashed)
                if sub.type != "Sub" or self._scalar(sub.input[0]) != 1 or self._source(sub.input[1]) != z:
                    continue
                if last.type not in ACTIVATIONS or not (update := self.gate(z)):
                    continue
                for r, candidate, bias in self._candidates(last.input[0], h):
                    if (reset := self.gate(r)) and reset.activation == update.activation:
                        attr = {
                            "activations": [reset.activation, last.type],
                            "linear_before_reset": int(bias is not None),
                        }
                        arguments = [update.argument, reset.argument, candidate]
                        cells = self._cells("GRU", attr, arguments, [], [new_h], bias)
                        yield from (cell for cell in cells if cell.states == [h])

    def _candidates(self, tensor: str, h: str) -> Iterator[tuple[str, Affine, np.ndarray | None]]:
        """The reset gate r, the candidate without r, and the bias that r scales if it comes after the matrix."""
        affine = self._affine(tensor) or {}
        for key in filter(None, affine):
            for r, state in self._operands(key, "Mul"):
                if state == h and h not in affine:
                    yield r, {h if name == key else name: value for name, value in affine.items()}, None
        for direct, gated in self._operands(tensor, *ADD):
            for r, recurrent in self._operands(gated, "Mul"):
                outside, inside = self._affine(direct), self._affine(recurrent)
                if outside and inside and h not in outside and inside.keys() - {None} == {h}:
                    yield r, outside | {h: inside[h]}, inside.get(None, np.zeros(1))
