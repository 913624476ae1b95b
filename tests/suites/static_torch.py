"""Small PyTorch modules with static shapes, for comparing the importers' IR with stock's.

They cover the families of operators that TVM's own tests of the importers do.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from .runner import Case

# A body's parameters choose its inputs from those of `draw_inputs`. A module takes `x`.
Bodies = dict[str, Callable[..., Any]]

UNARY: Bodies = {
    "plain_unary": lambda x: x.abs().sqrt().log().sin().atan().erf().exp().rsqrt().neg(),
    "rounding": lambda x: (x.ceil(), x.floor(), x.round(), x.trunc(), x.sign()),
    "round_decimals": lambda x: torch.round(x, decimals=2),
    "logarithms": lambda x: (x.log2(), x.log10()),
    "log1p": lambda x: x.log1p(),
    "expm1": lambda x: x.expm1(),
    "reciprocal": lambda x: x.reciprocal(),
    "square": lambda x: x.square(),
    "sqrt_int": lambda n: n.sqrt(),
    "classify": lambda x: (x.isnan(), x.isinf(), x.isfinite()),
    "bitwise_not": lambda n: n.bitwise_not(),
    "logical_not": lambda x: x.logical_not(),
    "activations": lambda x: F.silu(F.relu(x).tanh().sigmoid()),
    "celu": nn.CELU(),
    "elu": nn.ELU(),
    "selu": nn.SELU(),
    "gelu": lambda x: F.gelu(x),
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "hardsigmoid": nn.Hardsigmoid(),
    "hardswish": nn.Hardswish(),
    "hardtanh": lambda x: F.hardtanh(x),
    "leaky_relu": nn.LeakyReLU(0.2),
    "prelu": nn.PReLU(4),
    "prelu_shared": nn.PReLU(),
    "relu6": lambda x: F.relu6(x),
    "relu6_module": nn.ReLU6(),
    "softplus": nn.Softplus(),
    "softshrink": nn.Softshrink(),
    "softsign": nn.Softsign(),
    "softmax": lambda x: F.softmax(x, 1),
    "log_softmax": nn.LogSoftmax(1),
    "dropout": nn.Dropout(),
    "clamp": lambda x: x.clamp(-0.5, 0.5),
    "clamp_min": lambda x: x.clamp(min=0.1),
    "clamp_max": lambda x: x.clamp(max=0.1),
    "clamp_tensors": lambda x, y: x.clamp(min=y, max=-y),
    "to": lambda x: x.to(torch.float16),
    "to_same": lambda x: x.float(),
    "type_as": lambda x, n: n.type_as(x),
}
BINARY: Bodies = {
    "add": lambda x, y: x + y,
    "add_scalar": lambda x: x + 1.0,
    "add_broadcast": lambda x, vector: x + vector,
    "add_promoted": lambda x, n: x + n,
    "add_in_place": lambda x, y: (x * y).add_(y),
    "rsub": lambda x: 2.0 - x,
    "rsub_tensor": lambda x, y: torch.rsub(x, y),
    "divide": lambda x: x / 3.0,
    "divide_trunc": lambda x, y: torch.div(x, y, rounding_mode="trunc"),
    "floor_divide": lambda x: x // 2.0,
    "floor_divide_int": lambda n: n // 2,
    "remainder": lambda x, y: x % y,
    "fmod": lambda x, y: torch.fmod(x, y),
    "power": lambda x: x**2,
    "power_int": lambda n: n**3,
    "atan2": lambda x, y: torch.atan2(x, y),
    "logaddexp": lambda x, y: torch.logaddexp(x, y),
    "compare": lambda x, y: (x > 0.5, x <= y, x == y, x != 1.0),
    "bitwise": lambda n: (n & 1, n | n, n ^ 2, n << 1, n >> 1),
    "logical": lambda x, mask: (mask.logical_and(x), mask.logical_or(x), mask.logical_xor(x)),
    "maximum": lambda x, y: torch.maximum(x, y),
    "max_of_two": lambda x, y: torch.max(x, y),
    "lerp": lambda x, y: torch.lerp(x, y, y),
    "isin": lambda x, vector: torch.isin(x, vector),
    "where": lambda x, y, mask: torch.where(mask, x, y),
    "masked_fill": lambda x, mask: x.masked_fill(mask, 0.0),
}
SHAPES: Bodies = {
    "select": lambda x: x[1],
    "select_method": lambda x: x.select(1, 2),
    "select_last": lambda x: x[:, -1],
    "slice": lambda x: x[:, 1:3],
    "slice_step": lambda x: x[..., ::2],
    "slice_mixed": lambda x: x[0, 1::2, :, :3],
    "new_axis": lambda x: x[:, None],
    "narrow": lambda x: x.narrow(2, 0, 3),
    "slice_scatter": lambda matrix, row: torch.slice_scatter(matrix, row, 0, 1, 2),
    "slice_scatter_step": lambda x, y: torch.slice_scatter(x.repeat(2, 1, 1, 1), y, 0, 1, 4, 2),
    "copy": lambda x, y: x.clone().copy_(y),
    "diagonal": lambda x: torch.diagonal(x, 0, 2, 3),
    "split": lambda x: x.split(2, 1),
    "split_sizes": lambda x: x.split([1, 3], 1),
    "chunk": lambda x: x.chunk(3, 2),
    "unbind": lambda x: x.unbind(0),
    "cat": lambda x, y: torch.cat([x, y], 1),
    "stack": lambda x, y: torch.stack([x, y], 1),
    "stack_last": lambda x, y: torch.stack([x, y], -1),
    "meshgrid": lambda vector: torch.meshgrid((vector, vector), indexing="ij"),
    "reshape": lambda x: x.reshape(8, -1),
    "reshape_as": lambda x, y: x.flatten().reshape_as(y),
    "view": lambda x: x.view(2, 4, 36),
    "view_by_size": lambda x: x.view(x.size(0), -1),
    "flatten": nn.Flatten(),
    "unflatten": lambda x: x.unflatten(2, (2, 3)),
    "squeeze": lambda row: row.squeeze(),
    "squeeze_dim": lambda row: row.squeeze(0),
    "squeeze_nothing": lambda row: row.squeeze(1),
    "unsqueeze": lambda x: x.unsqueeze(-1),
    "contiguous": lambda x: x.contiguous().clone(),
    "permute": lambda x: x.permute(0, 2, 3, 1),
    "transpose": lambda x: x.transpose(1, 2),
    "expand": lambda row: row.expand(3, -1),
    "broadcast_to": lambda row: torch.broadcast_to(row, (2, 3, 6)),
    "repeat": lambda x: x.repeat(1, 2, 1, 2),
    "repeat_new_axis": lambda vector: vector.repeat(3, 2),
    "tile": lambda x: x.tile((2, 1)),
    "flip": lambda x: x.flip([1]),
    "roll": lambda x: x.roll(1, 2),
    "roll_flat": lambda x: x.roll(2),
    "triangles": lambda x: (x.tril(1), x.triu()),
    "pad": lambda x: F.pad(x, (1, 2, 0, 1), value=0.5),
    "pad_reflect": lambda x: F.pad(x, (1, 2, 0, 1), "reflect"),
    "pad_replicate": lambda x: F.pad(x, (1, 2, 0, 1), "replicate"),
    "pad_circular": lambda x: F.pad(x, (1, 2, 0, 1), "circular"),
}
INDEXING: Bodies = {
    "gather": lambda x, n: x.gather(1, n),
    "index_select": lambda x, index: x.index_select(1, index),
    "take": lambda x, index: torch.take(x, index),
    "index": lambda x, index: x[:, index],
    "index_pair": lambda matrix, index: matrix[index, index],
    "index_put": lambda vector, index: (vector + 1).index_put_((index,), vector * 0),
    "embedding": lambda matrix, index: F.embedding(index, matrix),
    "scatter": lambda x, n: x.scatter(1, n, x * 0),
    "masked_select": lambda x, mask: x.masked_select(mask),
    "masked_scatter": lambda x, y, mask: x.masked_scatter(mask, y.flatten()),
    "one_hot": lambda index: F.one_hot(index, 5),
    "bucketize": lambda x: torch.bucketize(x, torch.tensor([-1.0, 0.0, 0.5])),
    "bucketize_int": lambda n: torch.bucketize(n, torch.tensor([1, 2])),
}
REDUCTIONS: Bodies = {
    "sum": lambda x: x.sum((1, 2)),
    "sum_all": lambda x: x.sum(),
    "sum_bool": lambda mask: mask.sum(1),
    "mean": lambda x: x.mean(-1, keepdim=True),
    "prod": lambda x: x.prod(1),
    "var": lambda x: x.var(1),
    "std": lambda x: x.std(),
    "norm": lambda x: torch.norm(x, 3.0),
    "norm_inf": lambda x: torch.norm(x, float("inf")),
    "vector_norm": lambda x: torch.linalg.vector_norm(x, 2.0, 1),
    "amax": lambda x: x.amax(1),
    "max_all": lambda x: x.max(),
    "max_dim": lambda x: x.max(1),
    "argmax": lambda x: x.argmax(1),
    "argmin": lambda x: x.argmin(keepdim=True),
    "any": lambda mask: mask.any(1),
    "median": lambda x: x.median(1)[0],
    "cumsum": lambda x: x.cumsum(1),
    "cumsum_dtype": lambda n: n.cumsum(1, dtype=torch.int32),
    "cumprod": lambda x: x.cumprod(1),
    "topk": lambda x: x.topk(2),
    "sort": lambda x: x.sort()[0],
    "argsort": lambda x: x.argsort(1, descending=True),
    "cross_entropy": lambda matrix, index: F.cross_entropy(matrix, index),
}
CREATION: Bodies = {
    "arange": lambda x: x + torch.arange(x.size(2), dtype=torch.float32),
    "linspace": lambda x: x + torch.linspace(0, 1, 6),
    "eye": lambda x: x + torch.eye(6, dtype=torch.float32),
    "ones": lambda x: x + torch.ones((x.size(2), 6), dtype=torch.float32),
    "zeros": lambda x: x + torch.zeros(6),
    "full": lambda x: x + torch.full((x.size(2), 6), 2.0),
    "full_like": lambda x: torch.full_like(x, 2.0),
    "ones_like": lambda x: torch.ones_like(x),
    "zeros_like": lambda x: torch.zeros_like(x),
    "new_ones": lambda x: x.new_ones(2, 3),
    "new_zeros": lambda x: x.new_zeros(2, 3),
    "fill": lambda x: x.clone().fill_(1.5),
    "zero": lambda x: x.clone().zero_(),
    "hamming_window": lambda x: x + torch.hamming_window(6),
    "item": lambda x: x * x.sum().item(),
}
LAYERS: Bodies = {
    "matmul": lambda x, y: x @ y,
    "bmm": lambda x, y: torch.bmm(x.select(0, 0), y.select(0, 1)),
    "addmm": lambda matrix: torch.addmm(matrix, matrix, matrix, beta=0.5, alpha=2.0),
    "baddbmm": lambda cube: torch.baddbmm(cube, cube, cube),
    "outer": lambda vector: torch.outer(vector, vector),
    "einsum": lambda x, y: torch.einsum("bcij,bcjk->bik", x, y),
    "einsum_trace": lambda matrix: torch.einsum("ii", matrix),
    "attention": lambda x, y: F.scaled_dot_product_attention(x, y, y),
    "attention_causal": lambda x, y: F.scaled_dot_product_attention(x, y, y, is_causal=True),
    "attention_masked": lambda x, y: F.scaled_dot_product_attention(x, y, y, x),
    "attention_matrix": lambda matrix: F.scaled_dot_product_attention(matrix, matrix, matrix),
    "linear": nn.Linear(6, 3),
    "linear_unbiased": nn.Linear(6, 3, bias=False),
    "conv1d": nn.Sequential(nn.Flatten(2), nn.Conv1d(4, 3, 3)),
    "conv": nn.Conv2d(4, 3, 3, padding=1),
    "conv3d": lambda volume: F.conv3d(volume, volume),
    "conv_transpose1d": nn.Sequential(nn.Flatten(2), nn.ConvTranspose1d(4, 3, 3)),
    "conv_transpose": nn.ConvTranspose2d(4, 3, 3, stride=2),
    "batch_norm": nn.BatchNorm2d(4),
    "instance_norm": nn.InstanceNorm2d(4, affine=True),
    "layer_norm": nn.LayerNorm(6),
    "layer_norm_plain": lambda x: F.layer_norm(x, (6, 6)),
    "rms_norm": nn.RMSNorm(6),
    "group_norm": nn.GroupNorm(2, 4),
    "max_pool1d": lambda cube: F.max_pool1d(cube, 2),
    "max_pool": nn.MaxPool2d(2),
    "max_pool3d": lambda volume: F.max_pool3d(volume, 2),
    "avg_pool1d": nn.Sequential(nn.Flatten(2), nn.AvgPool1d(3, 2, 1)),
    "avg_pool": nn.AvgPool2d(3, 2, 1),
    "avg_pool_ceil": nn.AvgPool2d(4, 2, 2, ceil_mode=True),
    "avg_pool3d": lambda volume: F.avg_pool3d(volume, 2),
    "avg_pool_unbatched": nn.AvgPool3d(2),
    "adaptive_pool1d": nn.Sequential(nn.Flatten(2), nn.AdaptiveAvgPool1d(4)),
    "adaptive_pool": nn.AdaptiveAvgPool2d(1),
    "adaptive_pool3d": lambda volume: F.adaptive_avg_pool3d(volume, 2),
    "nearest": lambda x: F.interpolate(x, scale_factor=2.0),
    "bilinear": lambda x: F.interpolate(x, (9, 9), mode="bilinear"),
    "bilinear_corners": lambda x: F.interpolate(x, (9, 9), mode="bilinear", align_corners=True),
    "bicubic": lambda x: F.interpolate(x, (9, 9), mode="bicubic"),
    "trilinear": lambda volume: F.interpolate(volume, scale_factor=2.0, mode="trilinear"),
    "grid_sample": lambda x, y: F.grid_sample(x, y.narrow(3, 0, 2), align_corners=True),
    "affine_grid": lambda cube: F.affine_grid(cube[:, :2, :3], [2, 1, 4, 5], align_corners=True),
    "pixel_shuffle": nn.PixelShuffle(2),
}
BODIES = UNARY | BINARY | SHAPES | INDEXING | REDUCTIONS | CREATION | LAYERS


def draw_inputs(random: np.random.Generator) -> dict[str, np.ndarray]:
    image = (2, 4, 6, 6)
    shapes = {"x": image, "y": image, "volume": (1, 2, 4, 4, 4), "cube": (2, 6, 6)}
    shapes |= {"matrix": (6, 6), "row": (1, 6), "vector": (6,)}
    return {
        **{name: random.standard_normal(shape, "float32") for name, shape in shapes.items()},
        "n": random.integers(4, size=image),
        "index": random.integers(4, size=6),
        "mask": random.random(image) < 0.5,
    }


def as_module(body: Callable[..., Any], arity: int) -> nn.Module:
    """``torch.fx`` needs a ``forward`` with a parameter for each input."""
    forwards = (
        lambda self, a: self.body(a),
        lambda self, a, b: self.body(a, b),
        lambda self, a, b, c: self.body(a, b, c),
    )
    net: nn.Module = type("Net", (nn.Module,), {"forward": forwards[arity - 1]})()
    net.body = body  # type: ignore[assignment]
    return net.eval().requires_grad_(False)


def load_cases() -> Iterator[Case]:
    named = draw_inputs(np.random.default_rng(0))
    for name, body in BODIES.items():
        wanted = ["x"] if isinstance(body, nn.Module) else inspect.signature(body).parameters
        inputs = [named[parameter] for parameter in wanted]
        net = as_module(body, len(inputs))
        for seed, weight in enumerate(net.parameters()):
            weight.copy_(torch.tensor(np.random.default_rng(seed).standard_normal(weight.shape)))
        result = net(*map(torch.tensor, inputs))
        expected = [part.numpy() for part in (result if isinstance(result, tuple) else [result])]
        for route in ("export", "undecomposed", "fx"):
            yield Case(f"{route}_{name}", net, inputs, expected, 1e-3, 1e-4)


def import_case(case: Case) -> Any:
    from tvm.relax.frontend.torch import from_exported_program, from_fx

    if case.name.startswith("fx_"):
        info = [(x.shape, x.dtype.name) for x in case.inputs]
        return from_fx(torch.fx.symbolic_trace(case.model), info)
    program = torch.export.export(case.model, tuple(map(torch.tensor, case.inputs)))
    whole = case.name.startswith("undecomposed_")
    return from_exported_program(
        program, unwrap_unit_return_tuple=True, run_ep_decomposition=not whole
    )
