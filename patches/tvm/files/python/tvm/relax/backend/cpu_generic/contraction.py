# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
"""What the rules for matrix products and convolutions share."""

from collections.abc import Callable
from typing import Any

from tvm import DataType, ir, relax, tirx

from .builder import Int, int64, lanes_of, static
from .epilogue import Epilogue, load_broadcast
from .graph import Graph, element_type, has_shapes, same_shape, same_size, shape_of
from .kernel import Kernel
from .product import Store
from .tiling import unravel

CONVOLUTIONS = ("nn.conv1d", "nn.conv2d", "nn.conv3d")
TRANSPOSED_CONVOLUTIONS = tuple(f"{name}_transpose" for name in CONVOLUTIONS)

_CACHE_LINE = 64


def channels_last(rank: int) -> tuple[str, str]:
    """Return the layouts of data and of weights that the convolution kernels want."""
    spatial = "DHW"[2 - rank :]
    return f"N{spatial}C", f"{spatial}IO"


def channels_last_convolution(x: relax.Expr, weight: relax.Expr, **attrs: Any) -> relax.Expr:
    """Return the call of a convolution in those layouts."""
    data, kernel = channels_last(weight.ty.ndim)
    operator = getattr(relax.op.nn, f"conv{weight.ty.ndim - 2}d")
    return operator(x, weight, data_layout=data, kernel_layout=kernel, **attrs)


def is_supported(call: ir.Call) -> bool:
    """Return whether a call's tensors have shapes, and types that float32 sums serve."""
    types = {element_type(tensor) for tensor in (call, *call.args)}
    return has_shapes(call) and types <= {"float16", "float32"}


def is_supported_convolution(call: ir.Call) -> bool:
    """Return whether a convolution has weights of a known size, and layouts with no split axis."""
    layouts = call.attrs.data_layout, call.attrs.kernel_layout, call.attrs.out_layout
    return (
        is_supported(call)
        and all(layout.isalpha() and layout.isupper() for layout in layouts)
        and all(isinstance(size, int) and size > 0 for size in shape_of(call.args[1]))
    )


def is_channels_last(call: ir.Call) -> bool:
    """Return whether a convolution has the layouts that the kernels want."""
    attrs, (data, kernel) = call.attrs, channels_last(call.ty.ndim)
    return (attrs.data_layout, attrs.kernel_layout, attrs.out_layout) == (data, kernel, data)


def as_float32(graph: Graph, tensor: relax.Expr) -> relax.Expr:
    """Return a tensor in float32."""
    if element_type(tensor) == "float32":
        return tensor
    return graph.emit(relax.op.astype(tensor, "float32"))


def emit_like(
    graph: Graph, call: ir.Call, arguments: list[relax.Expr], **changes: Any
) -> relax.Expr:
    """Emit a call like another one, with other arguments and some other attributes."""
    attrs = call.attrs
    if changes:
        info = type(attrs).__tvm_ffi_type_info__
        fields = {field.name: getattr(attrs, field.name) for field in info.fields}
        attrs = ir.make_node(info.type_key, **fields | changes)
    return graph.emit(ir.Call(call.op, arguments, attrs))


def require_equal(k: Kernel, a: Int, b: Int, message: str) -> None:
    """Check at run time that two sizes are equal, unless they are sure to be."""
    if not same_size(a, b):
        k.require(tirx.EQ(int64(a), int64(b)), message)


def apply_in_row(
    k: Kernel, epilogue: Epilogue, row: ir.Expr
) -> Callable[[ir.Expr, ir.Expr, Int | None], ir.Expr]:
    """Return a function that applies an epilogue to ``(column, value, count)`` in a row."""
    shape = shape_of(epilogue.source)
    index = unravel(k, row, shape[:-1]) if epilogue.operands else []

    def apply(column: ir.Expr, value: ir.Expr, count: Int | None) -> ir.Expr:
        def load(tensor: relax.Expr) -> ir.Expr:
            if same_shape(shape_of(tensor), shape):
                return k.load(k.input(tensor), row * shape[-1] + column, lanes_of(value), count)
            return load_broadcast(k, tensor, [*index, column], lanes_of(value), count)

        return epilogue.apply(k, value, load)

    return apply


class Result:
    """The result of a product, with the elementwise operators that are fused into it.

    Parameters
    ----------
    k : Kernel
        The product's kernel.

    var : relax.Var
        The product.

    columns : Int
        The size of its last axis, or 1 if it has no axis for the columns.
    """

    def __init__(self, k: Kernel, var: relax.Var, columns: Int) -> None:
        self._k, self._columns = k, columns
        # With a few columns, the operators run faster on their own, along the rows.
        is_wide = static(columns) not in (1, 2, 3)
        self._epilogue = Epilogue.after(k.graph, var, lambda call: is_wide)
        self._array = k.output(self._epilogue.result.ty)

    def write(self, row: ir.Expr) -> Store:
        """Return a function that stores ``(column, value, count)`` in a row."""
        k, apply = self._k, apply_in_row(self._k, self._epilogue, row)
        array = self._array.at(k.let(row * self._columns))
        return lambda column, value, count: k.store(
            array, column, apply(column, value, count), count
        )

    def prefetch(self, row: ir.Expr, column: ir.Expr, width: int) -> None:
        """Start to fetch a part of a row of the result, and of the operands of its shape."""
        k, shape = self._k, shape_of(self._epilogue.source)
        operands = [k.input(x) for x in self._epilogue.operands if same_shape(shape_of(x), shape)]
        start = k.let(row * self._columns + column)
        for array in (self._array, *operands):
            for offset in range(0, width, _CACHE_LINE // DataType(array.dtype).itemsize):
                k.prefetch(array, start + offset, level=1, write=array is self._array)

    def finish(self) -> None:
        """Put the kernel in the place of the product and its operators."""
        self._k.graph.replace(self._epilogue.result, self._k.as_call())
