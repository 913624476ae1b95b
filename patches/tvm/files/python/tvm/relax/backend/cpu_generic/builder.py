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
"""Write low-level TIR from Python, one statement at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import tvm_ffi

from tvm import DataType, ir, tirx
from tvm.tirx import op
from tvm.tirx.transform.lowered import IS_LOWERED, SUBROUTINES

from .machine import Machine

Int: TypeAlias = int | ir.Expr

#: Waking other threads takes about as long as this many vector operations.
PARALLEL_WORK = 24_000

_STACK_BYTES = 16 * 1024
_UNBOUNDED = 1 << 40


def int64(value: Int) -> ir.Expr:
    """Return an integer as an int64 expression."""
    if isinstance(value, ir.Expr):
        return value if dtype_of(value) == "int64" else tirx.Cast("int64", value)
    return tirx.IntImm("int64", value)


def static(value: Int) -> int | None:
    """Return an integer's value if it is known at compile time."""
    if isinstance(value, tirx.IntImm):
        return value.value
    return None if isinstance(value, ir.Expr) else value


def divide_up(count: Int, size: Int) -> ir.Expr:
    """Return how many parts of `size` hold `count` items."""
    return tirx.truncdiv(int64(count + (size - 1)), int64(size))


def dtype_of(value: ir.Expr) -> str:
    """Return the type of an expression, such as "float32x8"."""
    return str(value.ty.dtype)


def lanes_of(value: ir.Expr) -> int:
    """Return the length of a vector, or 1 for a scalar."""
    return value.ty.dtype.lanes


def vector_type(dtype: str, lanes: int) -> str:
    """Return the type of `lanes` elements of `dtype`."""
    return dtype if lanes == 1 else f"{dtype}x{lanes}"


def broadcast(value: ir.Expr, lanes: int) -> ir.Expr:
    """Return a scalar repeated `lanes` times, or a vector as it is."""
    return value if lanes_of(value) == lanes else tirx.Broadcast(value, lanes)


def shuffle(vectors: Sequence[ir.Expr], lanes: Iterable[int]) -> ir.Expr:
    """Return some lanes of several vectors, which are numbered as if they were joined."""
    picks = [tirx.IntImm("int32", lane) for lane in lanes]
    # TIR refuses a result that is wider than its sources.
    copies = -(-len(picks) // sum(vector.ty.dtype.lanes for vector in vectors))
    return tirx.Shuffle(list(vectors) * copies, picks)


def first_lanes(count: Int, lanes: int) -> ir.Expr:
    """Return the mask of a vector's first `count` lanes. `count` may exceed `lanes`."""
    bound = tirx.min(int64(count), int64(lanes)).astype("int32")
    return tirx.LT(tirx.Ramp(0, 1, lanes), tirx.Broadcast(bound, lanes))


@dataclass(frozen=True, eq=False)
class Array:
    """A flat view of memory.

    LLVM is told that different buffers never overlap, so views of the same memory must come
    from `at`, which keeps the buffer.
    """

    buffer: tirx.Buffer
    dtype: str
    offset: Int = 0

    def at(self, offset: Int) -> "Array":
        """Return the view that starts `offset` elements later."""
        return Array(self.buffer, self.dtype, self.offset + offset)

    def element(self, offset: Int) -> ir.Expr:
        """Return an expression that reads one element wherever it is evaluated."""
        value = tirx.BufferLoad(self.buffer, [int64(self.offset + offset)])
        return _from_storage(value) if self.dtype == "bool" else value

    def address(self) -> ir.Expr:
        """Return a pointer to the first element."""
        return tirx.address_of(tirx.BufferLoad(self.buffer, [int64(self.offset)]))


class Variable:
    """A scalar or a vector that can be assigned, and that LLVM keeps in a register."""

    def __init__(self, builder: "KernelBuilder", dtype: str, name: str) -> None:
        self._builder, self._name = builder, name
        self._is_bool = dtype.startswith("bool")
        self._buffer = tirx.decl_buffer([int64(1)], _storage_type(dtype), name, layout=None)

    def get(self) -> ir.Expr:
        """Return the current value."""
        value = tirx.BufferLoad(self._buffer, [int64(0)])
        var = ir.Var(self._name, value.ty)
        self._builder.emit(tirx.Bind(var, value))
        return _from_storage(var) if self._is_bool else var

    def set(self, value: Int) -> None:
        """Assign a value."""
        value = _to_storage(_expression(value))
        self._builder.emit(tirx.BufferStore(self._buffer, value, [int64(0)]))


@dataclass(frozen=True, eq=False)
class Subroutine:
    """A function that all the kernels of a module share. It is compiled once."""

    name: str
    functions: dict[str, tirx.PrimFunc]


class KernelBuilder:
    """Builds a PrimFunc that needs no lowering.

    Nothing simplifies, vectorizes or unrolls the result before LLVM, so floating-point
    arithmetic stays as written. Indices are int64.

    Parameters
    ----------
    machine : Machine
        The CPU that will run the kernel.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._params: list[ir.Var] = []
        self._scopes: list[list[tirx.Stmt]] = [[]]
        self._subroutines: dict[str, tirx.PrimFunc] = {}
        self._workspaces: list[tirx.Buffer] = []

    def tensor(self, shape: Sequence[Int], dtype: str, name: str = "tensor") -> Array:
        """Add a tensor parameter, and return its elements in row-major order."""
        param = tirx.decl_buffer([int64(dim) for dim in shape], dtype, name, layout=None)
        self._params.append(param)
        return self._declare(param.data, dtype, name)

    def external(self, function: str, dtype: str) -> Array:
        """Return the elements at the address that a function without parameters returns."""
        pointer = ir.PointerType(ir.PrimType(_storage_type(dtype)), "global")
        return self._declare(tirx.call_extern(pointer, function), dtype, "external")

    def scalar(self, var: ir.Var) -> ir.Var:
        """Add a scalar parameter."""
        self._params.append(var)
        return var

    def pointer(self, dtype: str, name: str = "pointer") -> Array:
        """Add a pointer parameter to a subroutine."""
        param = ir.Var(name, ir.PointerType(ir.PrimType(dtype), "global"))
        self._params.append(param)
        return self._declare(param, dtype, name)

    def _declare(self, data: ir.Expr, dtype: str, name: str) -> Array:
        buffer = _flat_buffer(_UNBOUNDED, dtype, name, DataType(dtype).itemsize)
        self._scopes[0].append(tirx.DeclBuffer(buffer, data=data))
        return Array(buffer, dtype)

    def emit(self, statement: tirx.Stmt) -> None:
        """Append a statement to the innermost open scope."""
        self._scopes[-1].append(statement)

    def let(self, value: Int, name: str = "v") -> ir.Expr:
        """Evaluate an expression here, once, and return its name."""
        if not isinstance(value, ir.Expr):
            return int64(value)
        if isinstance(value, ir.Var | tirx.IntImm | tirx.FloatImm):
            return value
        # The analyzer substitutes each binding into those after it, which takes exponential time
        # on a chain of them. It cannot see through memory, which LLVM then removes.
        return self.variable(value, name).get()

    def variable(self, initial: Int, name: str = "variable") -> Variable:
        """Declare a variable that lives to the end of the scope."""
        initial = _expression(initial)
        variable = Variable(self, dtype_of(initial), name)
        self._allocate(variable._buffer, on_stack=True)
        variable.set(initial)
        return variable

    def scratch(self, size: Int, dtype: str = "float32", name: str = "scratch") -> Array:
        """Allocate uninitialized memory that lives to the end of the scope."""
        count = static(size)
        buffer = _flat_buffer(self.let(tirx.max(int64(size), int64(1))), dtype, name, 64)
        small = count is not None and count * DataType(dtype).itemsize <= _STACK_BYTES
        self._allocate(buffer, on_stack=small)
        if count is None:
            # A subroutine that captures the memory knows nothing of its size.
            memory, buffer = buffer, _flat_buffer(_UNBOUNDED, dtype, name, 64)
            self.emit(tirx.DeclBuffer(buffer, data=memory.data))
        return Array(buffer, dtype)

    def _allocate(self, buffer: tirx.Buffer, on_stack: bool) -> None:
        annotations = {"disable_lower_builtin": tirx.IntImm("bool", 1)} if on_stack else {}
        self.emit(tirx.AllocBuffer(buffer, annotations))
        if not on_stack:
            self._workspaces = [*self._workspaces, buffer]

    def load(
        self,
        array: Array,
        offset: Int,
        lanes: int = 1,
        count: Int | None = None,
        mask: ir.Expr | None = None,
    ) -> ir.Expr:
        """Read `lanes` consecutive elements, or those at a vector of offsets.

        Only the first `count` lanes, or those of `mask`, are read. The others are undefined.
        """
        index = _index(array, offset, lanes)
        lanes = lanes_of(index)
        mask = _mask(lanes, count, mask)
        if mask is None:
            value = tirx.BufferLoad(array.buffer, [index])
        else:
            stored = vector_type(_storage_type(array.dtype), lanes)
            value = op.masked_load(stored, array.buffer, index, mask)
        return _from_storage(self.let(value)) if array.dtype == "bool" else self.let(value)

    def store(
        self,
        array: Array,
        offset: Int,
        value: ir.Expr,
        count: Int | None = None,
        mask: ir.Expr | None = None,
    ) -> None:
        """Write a scalar or a vector: all of it, its first `count` lanes, or those of `mask`."""
        lanes = lanes_of(value)
        index = _index(array, offset, lanes)
        mask = _mask(lanes, count, mask)
        value = _to_storage(value)
        if mask is None:
            self.emit(tirx.BufferStore(array.buffer, value, [index]))
        else:
            self.emit(tirx.Evaluate(op.masked_store(array.buffer, value, index, mask)))

    def prefetch(self, array: Array, offset: Int, level: int = 2, write: bool = False) -> None:
        """Start to bring an element, which need not exist, into one level of the cache."""
        access, locality, data = (tirx.IntImm("int32", flag) for flag in (int(write), 4 - level, 1))
        arguments = [array.at(offset).address(), access, locality, data]
        self.emit(tirx.Evaluate(tirx.call_llvm_intrin("void", "llvm.prefetch", *arguments)))

    def require(self, condition: ir.Expr, message: str, error: str = "ValueError") -> None:
        """Raise an error unless `condition` holds. The thread pool can lose a worker's error."""
        holds = self.let(condition)
        with self.when(tirx.Not(holds)):
            self._free_workspaces()
        self.emit(tirx.AssertStmt(holds, ir.StringImm(error), [ir.StringImm(message)]))

    def _free_workspaces(self) -> None:
        """An error returns at once, past the ends of the scopes that would free them."""
        for buffer in reversed(self._workspaces):
            device = tirx.IntImm("int32", 1), tirx.IntImm("int32", 0)
            self.emit(tirx.Evaluate(tirx.TVMBackendFreeWorkspace(*device, buffer.data)))

    @contextmanager
    def _scope(self, wrap: Callable[[tirx.Stmt], tirx.Stmt]) -> Iterator[None]:
        outer_workspaces = self._workspaces
        self._scopes.append([])
        yield
        self._workspaces = outer_workspaces
        self.emit(wrap(_sequence(self._scopes.pop())))

    @contextmanager
    def loop(self, begin: Int, end: Int | None = None, name: str = "i") -> Iterator[ir.Expr]:
        """Loop over ``range(begin)`` or ``range(begin, end)``."""
        begin, end = (0, begin) if end is None else (begin, end)
        extent = int64(end - begin)
        if static(extent) == 1:
            with self._scope(lambda body: body):
                yield self.let(begin)
            return
        var = ir.Var(name, "int64")
        with self._scope(lambda body: tirx.For(var, int64(0), extent, tirx.ForKind.SERIAL, body)):
            yield self.let(var + begin, name)

    @contextmanager
    def repeat_while(self, condition: Callable[[], ir.Expr]) -> Iterator[None]:
        """Loop while a condition holds. `condition` emits it, and is called twice."""
        running = self.variable(condition().astype("int32"), "running")
        flag = tirx.BufferLoad(running._buffer, [int64(0)])
        with self._scope(lambda body: tirx.While(tirx.NE(flag, tirx.IntImm("int32", 0)), body)):
            yield
            running.set(condition().astype("int32"))

    @contextmanager
    def when(self, condition: ir.Expr | bool) -> Iterator[None]:
        """Run statements only if `condition` holds."""
        test = tirx.convert(condition)
        with self._scope(lambda body: tirx.IfThenElse(test, body, None)):
            yield

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        """Add an else branch to the `when` that has just ended."""
        branch = self._scopes[-1].pop()
        with self._scope(lambda body: tirx.IfThenElse(branch.condition, branch.then_case, body)):
            yield

    @contextmanager
    def team(self) -> Iterator[None]:
        """Run statements on every thread. They must call `share` or `shared_loop`."""
        with self._scope(lambda body: _attribute("pragma_parallel_launch_point", 1, body)):
            self._workspaces = []  # They belong to the thread that starts the team.
            yield

    def share(self, count: Int) -> tuple[ir.Expr, ir.Expr]:
        """In a team, return this thread's part of ``range(count)``, which may be empty."""
        # TIR has no thread index. LLVM reduces this loop to the two values that it leaves.
        size, end = self.variable(0, "size"), self.variable(0, "end")
        with self.shared_loop(count) as item:
            size.set(size.get() + 1)
            end.set(item + 1)
        return self.let(end.get() - size.get(), "begin"), end.get()

    @contextmanager
    def shared_loop(self, count: Int, barrier: bool = False) -> Iterator[ir.Expr]:
        """In a team, loop over this thread's part of ``range(count)``."""
        var, kind = ir.Var("item", "int64"), tirx.ForKind.PARALLEL
        with self._scope(lambda body: tirx.For(var, int64(0), int64(count), kind, body)):
            yield var
        if barrier:
            self.barrier()

    def barrier(self) -> None:
        """In a team, wait for the other threads."""
        self.emit(_attribute("pragma_parallel_barrier_when_finish", 1, _sequence([])))

    def parallel(self, count: Int, work: Int, body: Callable[[ir.Expr, ir.Expr], None]) -> None:
        """Split ``range(count)`` among the threads, if `work` is worth waking them.

        Parameters
        ----------
        count : Int
            The number of independent items.

        work : Int
            About how many vector operations all the items take.

        body : Callable[[Expr, Expr], None]
            Emits the code for the items from `begin` to `end`, of which there is at least one.
        """
        count = self.let(count, "count")
        known_work = static(work)
        if static(count) in (0, 1) or (known_work is not None and known_work < PARALLEL_WORK):
            with self.when(count > 0):
                body(int64(0), count)
            return
        bounds = [ir.Var("begin", "int64"), ir.Var("end", "int64")]
        task, captured = self._capture("task", bounds, lambda: body(*bounds))

        def run(begin: ir.Expr, end: ir.Expr) -> None:
            with self.when(begin < end):
                self.call(task, begin, end, *captured)

        with self.when(tirx.all(count > 1, int64(work) >= PARALLEL_WORK)), self.team():
            run(*self.share(count))
        with self.otherwise():
            run(int64(0), count)

    def outline(self, name: str, body: Callable[[], None]) -> None:
        """Emit `body` as a subroutine. Equal bodies are compiled once for a module."""
        subroutine, captured = self._capture(name, [], body)
        self.call(subroutine, *captured)

    def _capture(
        self, name: str, params: list[ir.Var], body: Callable[[], None]
    ) -> tuple[Subroutine, list[ir.Expr]]:
        """Make a subroutine of `params` and of what `body` uses, and list the latter."""
        inner = KernelBuilder(self.machine)
        inner._params = list(params)
        outer_subroutines, self._subroutines = self._subroutines, inner._subroutines
        outer_workspaces, self._workspaces = self._workspaces, []
        self._scopes.append([])
        body()
        statement = _sequence(self._scopes.pop())
        self._subroutines, self._workspaces = outer_subroutines, outer_workspaces

        captured = []
        for var in tirx.analysis.undefined_vars(statement, params):
            if tirx.is_buffer_var(var):
                data = inner.scalar(ir.Var(var.name, var.data.ty))
                inner.emit(tirx.DeclBuffer(var, data=data))
                captured.append(var.data)
            else:
                captured.append(inner.scalar(var))
        inner.emit(statement)
        return inner.finish_subroutine(name), captured

    def call(self, subroutine: Subroutine, *arguments: Array | Int) -> None:
        """Call a subroutine, and pass on any error that it raises."""
        self._subroutines.update(subroutine.functions)
        values = [
            value.address() if isinstance(value, Array) else _expression(value)
            for value in arguments
        ]
        with self.when(self.let(tirx.call_extern("int32", subroutine.name, *values)) != 0):
            self._free_workspaces()
            self.emit(tirx.Evaluate(tirx.tvm_throw_last_error()))

    def finish_subroutine(self, name: str) -> Subroutine:
        """Return what has been built as a subroutine."""
        # Inlined, its buffers would be taken for different memory than the caller's.
        # The suffix keeps a kernel called "tanh" from replacing the C library's function.
        body = _attribute("compute_scope", ir.StringImm(f"{name}_body"), _sequence(self._scopes[0]))
        for key, value in (("device_type", 1), ("device_id", 0)):
            body = tirx.AttrStmt("default", key, tirx.IntImm("int32", value), body)
        body = tirx.SeqStmt([body, tirx.Return(tirx.IntImm("int32", 0))])
        function = tirx.PrimFunc(self._params, body, ir.PrimType("int32"))
        function = function.with_attr("tirx.noalias", True)
        name = f"{name}_{tvm_ffi.structural_hash(function) % 2**64:016x}"
        return Subroutine(name, {**self._subroutines, name: function})

    def finish_closure(self, name: str, arrays: list[Array]) -> tuple[Subroutine, list[ir.Var]]:
        """Finish a subroutine of some `pointer`s and of the undefined scalars, and list those."""
        pointers = {s.buffer: s.data for s in self._scopes[0] if isinstance(s, tirx.DeclBuffer)}
        self._params = [pointers[array.buffer] for array in arrays]
        scalars = list(tirx.analysis.undefined_vars(_sequence(self._scopes[0]), self._params))
        self._params += scalars
        return self.finish_subroutine(name), scalars

    def finish(self) -> tirx.PrimFunc:
        """Return what has been built as a private PrimFunc for `call_tir`."""
        attributes = {IS_LOWERED: True, "tirx.is_scheduled": True, "tirx.noalias": True}
        function = tirx.PrimFunc(self._params, _sequence(self._scopes[0])).with_attr(attributes)
        if self._subroutines:
            function = function.with_attr(SUBROUTINES, dict(sorted(self._subroutines.items())))
        return function


def _expression(value: Int) -> ir.Expr:
    return value if isinstance(value, ir.Expr) else int64(value)


def _storage_type(dtype: str) -> str:
    return dtype.replace("bool", "int8")


def _to_storage(value: ir.Expr) -> ir.Expr:
    dtype = dtype_of(value)
    return tirx.Cast(_storage_type(dtype), value) if dtype.startswith("bool") else value


def _from_storage(stored: ir.Expr) -> ir.Expr:
    return tirx.NE(stored, broadcast(tirx.IntImm("int8", 0), lanes_of(stored)))


def _flat_buffer(size: Int, dtype: str, name: str, alignment: int) -> tirx.Buffer:
    stored = _storage_type(dtype)
    return tirx.decl_buffer([int64(size)], stored, name, data_alignment=alignment, layout=None)


def _index(array: Array, offset: Int, lanes: int) -> ir.Expr:
    if isinstance(offset, ir.Expr) and lanes_of(offset) > 1:
        return offset + broadcast(int64(array.offset), lanes_of(offset))
    start = offset + array.offset
    return int64(start) if lanes == 1 else tirx.Ramp(int64(start), int64(1), lanes)


def _mask(lanes: int, count: Int | None, mask: ir.Expr | None) -> ir.Expr | None:
    if count is None or (static(count) or 0) >= lanes or lanes == 1:
        return mask
    return first_lanes(count, lanes)


def _attribute(key: str, value: Int, body: tirx.Stmt) -> tirx.Stmt:
    return tirx.AttrStmt(0, key, value, body)


def _sequence(statements: list[tirx.Stmt]) -> tirx.Stmt:
    if len(statements) > 1:
        return tirx.SeqStmt(statements)
    return statements[0] if statements else tirx.Evaluate(0)
