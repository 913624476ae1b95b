"""Compare the PyTorch importers with eager PyTorch."""

import contextlib

import torch
from torch.export import _patches

from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.testing import as_module, build, compare


@contextlib.contextmanager
def dynamic_time():
    """Let torch.export keep the length of an LSTM or a GRU dynamic."""

    def forget():
        # A cached kernel would hide the one that is registered for the time being, and vice versa.
        for operator in (torch.ops.aten.lstm, torch.ops.aten.gru):
            operator.input._dispatch_cache.clear()

    with contextlib.ExitStack() as stack:
        forget()
        stack.callback(forget)
        stack.enter_context(_patches.register_lstm_while_loop_decomposition())
        stack.enter_context(_patches.register_gru_while_loop_decomposition())
        yield


def check_export(function, *feeds):
    """Export with every axis as dynamic as PyTorch can keep it, and run on each feed.

    A feed that the program accepts must give PyTorch's result, and any other must be an error.
    """
    automatic = [dict.fromkeys(range(x.ndim), torch.export.Dim.AUTO) for x in feeds[0]]
    example = tuple(x.clone() for x in feeds[0])
    program = torch.export.export(
        as_module(function, len(example)), example, dynamic_shapes=automatic
    )
    run, module = build(from_exported_program(program)), program.module()
    for feed in feeds:
        if _fails(module, feed):
            assert _fails(run, feed), f"no error for the shapes {[x.shape for x in feed]}"
        else:
            compare(run, function, feed)


def _fails(function, feed):
    try:
        function(*(x.clone() for x in feed))
    except (AssertionError, IndexError, RuntimeError, ValueError):
        return True
    return False
