"""Published ONNX models, with onnxruntime as the reference."""

import shutil

import numpy as np

from anyshape.files import replacing
from tests import published

from ..runtimes import OnnxRuntime
from ..store import Store
from ..workloads import Model, Workload


def save_model(store: Store, model: Model, route: str) -> None:
    with replacing(store.model(model, route)) as draft:
        shutil.copyfile(published.MODELS[model.kind].path, draft)


def expected(store: Store, workload: Workload) -> list[np.ndarray]:
    return OnnxRuntime("onnx", threads=1).load(store, workload.model)(*workload.inputs())
