# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.lstm_cell - recognise the arithmetic of an LSTM in the body of a loop
"""

from collections.abc import Iterator
from itertools import product

from tf2onnx.rewriter.rnn_cells import ACTIVATIONS, Cell, CellMatcher
from tf2onnx.tf_nodes import ADD


class LstmMatcher(CellMatcher):
    def match(self, new_h: str) -> Iterator[Cell]:
        """new_c = f * c + i * g, and new_h = o * activation(new_c)."""
        for o, squashed in self._operands(new_h, "Mul"):
            if (last := self.loop.producer(squashed)).type not in ACTIVATIONS:
                continue
            new_c = self._source(last.input[0])
            for kept, added in self._operands(new_c, *ADD):
                for (f, c), (i, g) in product(self._operands(kept, "Mul"), self._operands(added, "Mul")):
                    gates = [gate for gate in map(self.gate, (i, o, f, g)) if gate]
                    if len(gates) < 4 or len({gate.activation for gate in gates[:3]}) > 1:
                        continue
                    attr = {"activations": [gates[0].activation, gates[3].activation, last.type]}
                    yield from self._cells("LSTM", attr, [gate.argument for gate in gates], [c], [new_h, new_c])
