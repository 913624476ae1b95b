"""The models of `keras2` as a PyTorch user would write them, with weights of their own."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import nn
from torch._higher_order_ops.scan import scan
from torch.export import _patches

from anyshape.files import replacing

from ..store import Store
from ..workloads import Model, Workload

LEAK = 0.3


class Wrapped(nn.Module):
    def __init__(self, layer: nn.Module, call: Callable) -> None:
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.call(self.layer, x)


def lstm_last(features: int, width: int) -> nn.Module:
    return Wrapped(nn.LSTM(features, width, batch_first=True), lambda rnn, x: rnn(x)[1][0][0])


def lstm(features: int, width: int) -> nn.Module:
    return Wrapped(nn.LSTM(features, width, batch_first=True), lambda rnn, x: rnn(x)[0])


def bidirectional(features: int, width: int) -> nn.Module:
    layer = nn.LSTM(features, width, num_layers=2, bidirectional=True, batch_first=True)
    return Wrapped(layer, lambda rnn, x: rnn(x)[0])


def gru(features: int, width: int) -> nn.Module:
    return Wrapped(nn.GRU(features, width, batch_first=True), lambda rnn, x: rnn(x)[0])


def leaky_cell(width: int) -> nn.Module:
    def run(linear: nn.Module, x: torch.Tensor) -> torch.Tensor:
        def step(state: torch.Tensor, row: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            state = (1 - LEAK) * state + LEAK * torch.tanh(row + linear(state))
            return state, state.clone()

        return scan(step, x.new_zeros(x.shape[1], width), x)[1]

    return Wrapped(nn.Linear(width, width, bias=False), run)


def subsample() -> nn.Module:
    return Wrapped(nn.Identity(), lambda _, x: x[:, ::2, ::2, :])


def clamp() -> nn.Module:
    return Wrapped(nn.Identity(), lambda _, x: x.clamp(min=0, max=x.shape[1] / 10.0))


def conv1d(features: int, width: int, taps: int, dilation: int) -> nn.Module:
    layer = nn.Conv1d(features, width, taps, padding=taps // 2 * dilation, dilation=dilation)
    return Wrapped(layer, lambda conv, x: conv(x.transpose(1, 2)).relu().transpose(1, 2))


@cache
def _module(model: Model) -> nn.Module:
    torch.manual_seed(0)
    return globals()[model.kind](*model.sizes).eval().requires_grad_(False)


def save_model(store: Store, model: Model, route: str) -> None:
    example = torch.zeros([size or 6 + 4 * axis for axis, size in enumerate(model.signature)])
    dynamic = {axis: torch.export.Dim.DYNAMIC for axis, n in enumerate(model.signature) if not n}
    # An earlier call caches the kernel that unrolls time, which would hide the registered one.
    for operator in (torch.ops.aten.lstm, torch.ops.aten.gru):
        operator.input._dispatch_cache.clear()
    with (
        _patches.register_lstm_while_loop_decomposition(),
        _patches.register_gru_while_loop_decomposition(),
    ):
        program = torch.export.export(_module(model), (example,), dynamic_shapes=(dynamic,))
    with replacing(store.model(model, route)) as draft, draft.open("wb") as file:
        torch.export.save(program, file)


def expected(store: Store, workload: Workload) -> list[np.ndarray]:
    with torch.no_grad():
        return [_module(workload.model)(*map(torch.from_numpy, workload.inputs())).numpy()]
