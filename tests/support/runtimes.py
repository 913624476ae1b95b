"""Turn models into functions from arrays to a list of arrays."""

import numpy as np

from .arrays import flatten


def onnx_model(graph, opset=18, **initializers):
    """A model from a graph in ONNX's text syntax."""
    import onnx

    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {graph}')
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value), name)
        for name, value in initializers.items()
    )
    return model


def onnxruntime_runner(model):
    """Run a model as it is written: the optimizer is off."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def run(*arrays):
        inputs = zip(session.get_inputs(), arrays, strict=True)
        return flatten(session.run(None, {info.name: np.asarray(x) for info, x in inputs}))

    return run


def tvm_runner(module, target=None):
    """Compile a Relax module once, by default for this machine's CPU."""
    import tvm

    executable = tvm.compile(module, target=target or tvm.target.Target.from_device("cpu"))
    main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]
    return lambda *arrays: flatten(main(*(tvm.runtime.tensor(np.asarray(x)) for x in arrays)))
