"""Small PyTorch modules with static shapes, for comparing the importers' IR with stock's."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from .runner import Case

# Each takes one tensor of shape (2, 4, 6, 6).
BODIES: dict[str, Callable[[Any], Any]] = {
    "add": lambda x: x + x,
    "add_scalar": lambda x: x + 1.0,
    "add_broadcast": lambda x: x + x[0],
    "rsub": lambda x: 2.0 - x,
    "divide": lambda x: x / 3.0,
    "floor_divide": lambda x: x // 2.0,
    "power": lambda x: x**2,
    "compare": lambda x: x > 0.5,
    "maximum": lambda x: torch.maximum(x, -x),
    "where": lambda x: torch.where(x > 0, x, -x),
    "masked_fill": lambda x: x.masked_fill(x > 0, 0.0),
    "clamp": lambda x: x.clamp(-0.5, 0.5),
    "clamp_min": lambda x: x.clamp(min=0.1),
    "clamp_max": lambda x: x.clamp(max=0.1),
    "clamp_tensors": lambda x: x.clamp(min=x[0], max=x[1]),
    "hardtanh": lambda x: F.hardtanh(x),
    "relu6": lambda x: F.relu6(x),
    "gelu": lambda x: F.gelu(x),
    "softmax": lambda x: F.softmax(x, 1),
    "to": lambda x: x.to(torch.float16),
    "select": lambda x: x[1],
    "select_last": lambda x: x[:, -1],
    "slice": lambda x: x[:, 1:3],
    "slice_step": lambda x: x[..., ::2],
    "slice_mixed": lambda x: x[0, 1::2, :, :3],
    "new_axis": lambda x: x[:, None],
    "narrow": lambda x: x.narrow(2, 1, 3),
    "split": lambda x: x.split(2, 1),
    "split_sizes": lambda x: x.split([1, 3], 1),
    "chunk": lambda x: x.chunk(3, 2),
    "unbind": lambda x: x.unbind(0),
    "cat": lambda x: torch.cat([x, x], 1),
    "stack": lambda x: torch.stack([x, x], 1),
    "reshape": lambda x: x.reshape(8, -1),
    "view": lambda x: x.view(2, 4, 36),
    "flatten": lambda x: x.flatten(1),
    "squeeze": lambda x: x[:1].squeeze(),
    "squeeze_dim": lambda x: x[:1].squeeze(0),
    "unsqueeze": lambda x: x.unsqueeze(-1),
    "permute": lambda x: x.permute(0, 2, 3, 1),
    "transpose": lambda x: x.transpose(1, 2),
    "expand": lambda x: x[:1].expand(3, -1, -1, -1),
    "repeat": lambda x: x.repeat(1, 2, 1, 2),
    "tile": lambda x: x.tile((2, 1)),
    "flip": lambda x: x.flip([1]),
    "roll": lambda x: x.roll(1, 2),
    "tril": lambda x: x.tril(1),
    "pad": lambda x: F.pad(x, (1, 2, 0, 1), value=0.5),
    "pad_reflect": lambda x: F.pad(x, (1, 2, 0, 1), "reflect"),
    "nearest": lambda x: F.interpolate(x, scale_factor=2.0),
    "bilinear": lambda x: F.interpolate(x, (9, 9), mode="bilinear"),
    "gather": lambda x: x.gather(1, x.argmax(1, keepdim=True)),
    "index_select": lambda x: x.index_select(1, x[:, :, 0, 0].argmax(1)),
    "sum": lambda x: x.sum((1, 2)),
    "mean": lambda x: x.mean(-1, keepdim=True),
    "cumsum": lambda x: x.cumsum(1),
    "topk": lambda x: x.topk(2)[0],
    "sort": lambda x: x.sort()[0],
    "arange": lambda x: x + torch.arange(6, dtype=torch.float32),
    "full_like": lambda x: torch.full_like(x, 2.0),
    "new_ones": lambda x: x.new_ones(2, 3),
    "matmul": lambda x: x @ x,
    "bmm": lambda x: torch.bmm(x[0], x[1]),
    "einsum": lambda x: torch.einsum("bcij,bcjk->bik", x, x),
    "attention": lambda x: F.scaled_dot_product_attention(x, x, x),
    "linear": nn.Linear(6, 3),
    "conv": nn.Conv2d(4, 3, 3, padding=1),
    "conv_transpose": nn.ConvTranspose2d(4, 3, 3, stride=2),
    "batch_norm": nn.BatchNorm2d(4),
    "layer_norm": nn.LayerNorm(6),
    "group_norm": nn.GroupNorm(2, 4),
    "max_pool": nn.MaxPool2d(2),
    "avg_pool": nn.AvgPool2d(3, 2, 1),
    "adaptive_pool": nn.AdaptiveAvgPool2d(1),
}


class Net(nn.Module):
    def __init__(self, body: Callable[[Any], Any]) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: torch.Tensor) -> Any:
        return self.body(x)


def load_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    x = random.standard_normal((2, 4, 6, 6), "float32")
    for name, body in BODIES.items():
        net = Net(body).eval().requires_grad_(False)
        for weight in net.parameters():
            weight.copy_(torch.tensor(random.standard_normal(weight.shape)))
        result = net(torch.tensor(x))
        expected = [part.numpy() for part in (result if isinstance(result, tuple) else [result])]
        for route in ("export", "fx"):
            yield Case(f"{route}_{name}", net, [x], expected, 1e-3, 1e-4)


def import_case(case: Case) -> Any:
    from tvm.relax.frontend.torch import from_exported_program, from_fx

    (x,) = case.inputs
    if case.name.startswith("fx_"):
        return from_fx(torch.fx.symbolic_trace(case.model), [(x.shape, "float32")])
    program = torch.export.export(case.model, (torch.tensor(x),))
    return from_exported_program(program, unwrap_unit_return_tuple=True)
