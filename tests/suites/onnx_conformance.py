"""Run the ONNX standard's node cases through TVM: python -m tests.suites.onnx_conformance

A case is left out if it imports another operator domain, draws random numbers, decodes an
image, has an input or output that is not bool, (u)int8..64 or float16/32/64, or fails in
onnxruntime in the form that TVM would be given.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx.backend.test.loader import load_model_tests

from . import runner
from .runner import Case

LEFT_OUT = re.compile("Bernoulli|Multinomial|Random.*|ImageDecoder")
FLOATS = {onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE}


def to_numpy(value: Any) -> Any:
    """Turn a case's value into an array, a list (a sequence) or None (an empty optional)."""
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if isinstance(value, list):
        return [to_numpy(item) for item in value]
    return None if value is None else np.asarray(value)


def load_cases() -> Iterator[Case]:
    np.random.seed(0)  # the cases draw their inputs when they are first imported
    for case in load_model_tests(kind="node"):
        ((inputs, outputs),) = case.data_sets
        yield Case(
            case.name, case.model, to_numpy([*inputs]), to_numpy([*outputs]), case.rtol, case.atol
        )


def make_symbolic(case: Case) -> Case | None:
    """Give each dim of the float inputs its own name, and erase other shapes."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    tensors = [value.type.tensor_type for value in model.graph.input]
    dims = [dim for t in tensors if t.elem_type in FLOATS for dim in t.shape.dim]
    for index, dim in enumerate(dims):
        dim.dim_param = f"d{index}"
    del model.graph.value_info[:]
    for output in model.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    return replace(case, model=model) if dims else None


def operators(graph: onnx.GraphProto) -> set[str]:
    bodies = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    return {node.op_type for node in graph.node}.union(*map(operators, bodies))


def arrays(value: Any) -> list[np.ndarray]:
    if isinstance(value, list):
        return [array for item in value for array in arrays(item)]
    return [] if value is None else [value]


def in_scope(case: Case) -> bool:
    data = arrays([case.inputs, case.expected])
    return (
        all(entry.domain in ("", "ai.onnx") for entry in case.model.opset_import)
        and not any(map(LEFT_OUT.fullmatch, operators(case.model.graph)))
        and "training_dropout" not in case.name
        and all(runner.PLAIN_DTYPE.fullmatch(array.dtype.name) for array in data)
    )


def run_onnxruntime(case: Case, enter: Callable[[str], None]) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(case.model.SerializeToString(), options)
    enter("run")
    names = [value.name for value in case.model.graph.input]
    return session.run(None, dict(zip(names, case.inputs)))


def load_tvm(host: bool) -> runner.Runtime:
    """Import TVM and pay for its lazy set-up once, before the children are forked."""
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    text = '<ir_version: 8, opset_import: ["": 18]> g (float[N] x) => (float[N] y) {y = Relu(x)}'
    tvm.compile(from_onnx(onnx.parser.parse_model(text)), target="llvm")
    return lambda case, enter: runner.run_on_tvm(from_onnx(case.model), case, enter, host)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runner.add_options(parser)
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    cases = [case for case in load_cases() if re.search(args.match, case.name) and in_scope(case)]
    if args.symbolic:
        cases = [symbolic for case in cases if (symbolic := make_symbolic(case))]
    reference = runner.run_all(cases, run_onnxruntime, args.jobs, args.timeout)
    cases = [case for case in cases if reference[case.name].status == runner.PASS]
    outcomes = runner.run_all(cases, load_tvm(args.host), args.jobs, args.timeout)
    form = "symbolic" if args.symbolic else "static"
    known_failures = Path(__file__).with_name(f"onnx_{form}_failures.txt")
    sys.exit(not runner.report(outcomes, known_failures, args.update))


if __name__ == "__main__":
    main()
