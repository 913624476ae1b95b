"""Where the steps of the benchmark leave their files for each other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anyshape.files import replacing

from .workloads import Model, Workload

_MODEL_FILES = {"native": "graph.pb", "onnx": "model.onnx", "torch": "program.pt2"}


def source_of(model: Model, route: str) -> str:
    """The module of `sources/` that makes a route's model, and gives its expected results."""
    if route == "torch":
        return "pytorch"
    return "keras2" if model.signature else "published"


@dataclass(frozen=True)
class Store:
    models: Path
    """Models and expected results, which do not depend on TVM."""
    output: Path
    """Compiled libraries and measurements."""

    def model(self, model: Model, route: str) -> Path:
        return self.models / model.name / _MODEL_FILES[route]

    def library(self, model: Model, route: str) -> Path:
        return self.output / "libraries" / f"{model.name}.{route}.so"

    def expected(self, workload: Workload, route: str) -> Path:
        name = "-".join([source_of(workload.model, route), *map(str, workload.shape)])
        return self.models / workload.model.name / f"{name}.npz"

    def save_expected(self, workload: Workload, route: str, arrays: list[np.ndarray]) -> None:
        with replacing(self.expected(workload, route)) as draft, draft.open("wb") as file:
            np.savez(file, *arrays)
