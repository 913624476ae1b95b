"""Require that a model's loops become kernels."""

import tvm
from tvm.relax.backend.cpu_generic.pipeline import kernel_passes
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR

from .runtimes import tvm_runner


def count_loops(module):
    """How many loops are left to the VM."""
    return sum(LOOP_ATTR in function.attrs for function in module.functions.values())


def compiled_runner(module):
    """Compile a module that has loops, none of which may stay on the VM."""
    passes = tvm.transform.Sequential(kernel_passes(tvm.target.Target.from_device("cpu")))
    assert count_loops(module) > 0
    assert count_loops(passes(module)) == 0
    return tvm_runner(module)
