"""The runtimes behind one interface. Each imports its package only when it is made."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from .store import Store
from .workloads import Model


class Runtime(ABC):
    """Inputs and outputs stay in the runtime's own tensors while it is timed."""

    def __init__(self, route: str, threads: int) -> None:
        self.route, self.threads = route, threads
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Import the package and set its threads."""

    @abstractmethod
    def load(self, store: Store, model: Model) -> Callable[..., Any]:
        """Return a function from the model's inputs to its outputs."""

    def tensor(self, array: np.ndarray) -> Any:
        return array

    def arrays(self, result: Any) -> list[np.ndarray]:
        return list(result)


class Tvm(Runtime):
    def start(self) -> None:
        os.environ.update(TVM_NUM_THREADS=str(self.threads), TVM_USE_RUNTIME_LIB="1")
        import tvm.runtime.vm

        self.tvm = tvm

    def load(self, store: Store, model: Model) -> Callable[..., Any]:
        library = self.tvm.runtime.load_module(str(store.library(model, self.route)))
        self.machine = self.tvm.runtime.vm.VirtualMachine(library, self.tvm.cpu())
        return self.machine["main"]

    def tensor(self, array: np.ndarray) -> Any:
        return self.tvm.runtime.tensor(array)

    def arrays(self, result: Any) -> list[np.ndarray]:
        return [item.numpy() for item in ([result] if hasattr(result, "numpy") else result)]


class OnnxRuntime(Runtime):
    def start(self) -> None:
        import onnxruntime

        self.onnxruntime = onnxruntime

    def load(self, store: Store, model: Model) -> Callable[..., Any]:
        options = self.onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.log_severity_level = 3
        session = self.onnxruntime.InferenceSession(
            store.model(model, self.route), options, providers=["CPUExecutionProvider"]
        )
        names = [entry.name for entry in session.get_inputs()]
        outputs = [entry.name for entry in session.get_outputs()]
        return lambda *inputs: session.run(outputs, dict(zip(names, inputs)))


class OpenVino(Runtime):
    def start(self) -> None:
        import openvino

        self.core = openvino.Core()

    def load(self, store: Store, model: Model) -> Callable[..., Any]:
        options = {
            "INFERENCE_PRECISION_HINT": "f32",
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": self.threads,
        }
        compiled = self.core.compile_model(store.model(model, self.route), "CPU", options)
        request = compiled.create_infer_request()
        return lambda *inputs: request.infer(inputs, share_inputs=True, share_outputs=True)

    def arrays(self, result: Any) -> list[np.ndarray]:
        return list(result.to_tuple())


class TensorFlow(Runtime):
    jit_compile = False

    def start(self) -> None:
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(self.threads)
        tf.config.threading.set_inter_op_parallelism_threads(self.threads)
        self.tf = tf

    def load(self, store: Store, model: Model) -> Callable[..., Any]:
        tf = self.tf
        graph = tf.compat.v1.GraphDef.FromString(store.model(model, self.route).read_bytes())
        imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
        frozen = imported.prune("x:0", ["Identity:0"])
        function = tf.function(frozen, jit_compile=self.jit_compile, autograph=False)
        return function.get_concrete_function(tf.TensorSpec(model.signature))

    def tensor(self, array: np.ndarray) -> Any:
        return self.tf.constant(array)

    def arrays(self, result: Any) -> list[np.ndarray]:
        return [item.numpy() for item in result]


class Xla(TensorFlow):
    jit_compile = True


ROUTES = ("native", "onnx", "torch")
PEERS = ("onnxruntime", "openvino", "tensorflow", "xla")
RUNTIMES: dict[str, tuple[type[Runtime], str]] = {
    **{route: (Tvm, route) for route in ROUTES},
    "onnxruntime": (OnnxRuntime, "onnx"),
    "openvino": (OpenVino, "onnx"),
    "tensorflow": (TensorFlow, "native"),
    "xla": (Xla, "native"),
}
"""Each runtime's class, and the route whose model it reads. TVM's are named for their routes."""
