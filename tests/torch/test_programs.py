"""Models as users write them: whole layers, TorchScript, saved programs and torch.compile."""

import pytest
import torch
from torch import nn
from torch._export.converter import TS2EPConverter
from torch.nn import functional as F

from tvm.relax.frontend import detach_params
from tvm.relax.frontend.torch import from_exported_program, relax_dynamo
from tvm.relax.frontend.torch.testing import (
    IMPORTERS,
    as_module,
    build,
    check,
    compare,
    load,
    noise,
)

pytestmark = pytest.mark.filterwarnings("ignore")


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True)
        self.pooling = nn.MultiheadAttention(8, 2, batch_first=True)

    def forward(self, ids):
        padding = ids == 0
        x = self.layer(self.embedding(ids), src_key_padding_mask=padding)
        return self.pooling(x[:, :1], x, x, key_padding_mask=padding)


@pytest.mark.slow
@pytest.mark.parametrize("importer", IMPORTERS)
def test_a_transformer_layer(importer):
    feeds = [torch.tensor([[3, 7, 1, 0], [9, 4, 0, 0]])], [torch.arange(1, 19).view(3, 6)]
    check(importer, Encoder(), *feeds)


@pytest.mark.parametrize("importer", IMPORTERS)
def test_the_weights_of_a_recurrent_layer_as_inputs(importer):
    layer, x = nn.GRU(3, 4), noise(5, 2, 3)
    mod, weights = detach_params(load(importer, layer, [x], keep_params_as_input=True))
    doubled = [torch.from_dlpack(weight) * 2 for weight in weights["main"]]
    layer.load_state_dict({name: weight * 2 for name, weight in layer.state_dict().items()})
    compare(lambda x: build(mod)(x, *doubled), layer, [x])


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.linear = nn.Conv1d(3, 4, 3), nn.BatchNorm1d(4), nn.Linear(4, 2)

    def forward(self, x):
        y = self.norm(self.conv(x)).relu()
        y = self.linear(y.transpose(1, 2).reshape(-1, 4)).view(x.size(0), -1, 2)
        return y[:, -1] / y.size(1)


class Branching(nn.Module):
    def forward(self, x):
        if x.sum() > 0:
            return x * 2
        return x - 1


@pytest.mark.parametrize(
    "compile_script",
    [torch.jit.trace, lambda model, _: torch.jit.script(model)],
    ids=["trace", "script"],
)
def test_torchscript(compile_script):
    model, example = Head().eval(), (noise(2, 3, 9),)
    program = TS2EPConverter(compile_script(model, example), example).convert()
    (x,) = (node.meta["val"] for node in program.graph.find_nodes(op="placeholder")[-1:])
    other = [
        old if isinstance(size, int) else new
        for size, old, new in zip(x.shape, (2, 3, 9), (5, 3, 14))
    ]
    compare(build(from_exported_program(program)), model, example, [noise(*other)])


def test_a_scripted_branch():
    example = (noise(4).abs(),)
    program = TS2EPConverter(torch.jit.script(Branching()), example).convert()
    compare(build(from_exported_program(program)), Branching(), example, [-noise(7).abs()])


def test_a_saved_program_keeps_its_guards(tmp_path):
    def halves(x):
        return x.view(2, -1) if x.shape[0] % 2 == 0 else x

    dynamic = [{0: torch.export.Dim.DYNAMIC}]
    program = torch.export.export(as_module(halves, 1), (noise(6),), dynamic_shapes=dynamic)
    torch.export.save(program, tmp_path / "halves.pt2")
    run = build(from_exported_program(torch.export.load(tmp_path / "halves.pt2")))
    compare(run, halves, [noise(10)])
    with pytest.raises(ValueError, match="was exported for"):
        run(noise(7))


def test_guards_on_nested_and_keyword_inputs():
    class Model(nn.Module):
        def forward(self, *pairs, y):
            x = pairs[0][1]
            return x[: y.shape[0]] + y if x.shape[0] > y.shape[0] else x

    free = {0: torch.export.Dim.DYNAMIC}
    sizes = {"pairs": ([None, free],), "y": free}
    program = torch.export.export(
        Model(), ([noise(2), noise(9)],), {"y": noise(4)}, dynamic_shapes=sizes
    )
    run = build(from_exported_program(program))
    compare(run, lambda _, x, y: x[:3] + y, [noise(2), noise(5), noise(3)])
    with pytest.raises(ValueError, match="was exported for"):
        run(noise(2), noise(3), noise(5))


def test_torch_compile_with_dynamic_sizes():
    def function(x):
        y = F.relu(x) * 2
        y[:, 0] = y.shape[1] / 2
        y += 1
        return y.clamp(max=x.shape[0])

    compiled = torch.compile(function, backend=relax_dynamo(), dynamic=True)
    for x in (noise(4, 5), noise(3, 7)):
        torch.testing.assert_close(compiled(x), function(x))
