"""PyTorch's `clamp`, with a bound that is computed from a shape."""

import pytest
import torch
from torch._export.converter import TS2EPConverter

from support import check, noise, tvm_runner
from tvm import tirx
from tvm.relax.frontend.torch import from_exported_program, from_fx

every_route = pytest.mark.parametrize("route", ["export", "fx", "trace"])


class Clamp(torch.nn.Module):
    def forward(self, a):
        return a.clamp(min=0, max=a.shape[1] / 10.0)


def check_clamp(module, *shapes):
    feeds = [[noise(*shape) * shape[1] / 10] for shape in shapes]
    check(tvm_runner(module), lambda a: Clamp()(torch.tensor(a)), *feeds)


def import_clamp(route, dynamic):
    example = (torch.ones(2, 4),)
    if route == "fx":
        shape = [tirx.Var(name, "int64") for name in "hw"] if dynamic else (2, 4)
        return from_fx(torch.fx.symbolic_trace(Clamp()), [(shape, "float32")])
    if route == "trace":
        program = TS2EPConverter(torch.jit.trace(Clamp(), example), example).convert()
    else:
        shapes = [(torch.export.Dim("h"), torch.export.Dim("w"))] if dynamic else None
        program = torch.export.export(Clamp(), example, dynamic_shapes=shapes)
    return from_exported_program(program)


@every_route
def test_as_reported(route):
    check_clamp(import_clamp(route, dynamic=False), (2, 4))


@every_route
def test_unknown_dims(route):
    check_clamp(import_clamp(route, dynamic=True), (2, 4), (3, 7), (5, 333), (2, 2))
