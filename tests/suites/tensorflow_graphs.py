"""Run the graphs of tf2onnx's own tests through TVM: python -m tests.suites.tensorflow_graphs

The first run records the graphs, with their inputs and TensorFlow's results, in the cache.
"""

import argparse
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

import tvm
from anyshape import project, release
from tvm.relax.frontend.tensorflow import from_tensorflow

from . import runner, tensorflow_recorder
from .runner import Case

ROOT = Path(__file__).resolve().parents[2]
FILES = ["backend", "cond", "loops", "lstm", "gru", "stacked_lstm", "custom_rnncell"]


def recorded_graphs() -> Path:
    source = release.source(project.load(ROOT / "patches" / "tf2onnx")).path
    folder = source.with_name(f"graphs-tensorflow-{tf.__version__}")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _record(shutil.copytree(source / "tests", Path(scratch, "sources")), Path(scratch))
            Path(scratch, "graphs").rename(folder)
    return folder


def _record(tests: Path, scratch: Path) -> None:
    (scratch / "graphs").mkdir()
    environment = os.environ | {
        "GRAPH_FOLDER": str(scratch / "graphs"),
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path[1:]]),
        "TF_USE_LEGACY_KERAS": "1",  # the RNN tests need the TF1 cells
        "TF2ONNX_TEST_OPSET": "18",
    }
    options = ["-q", "--tb=no", "--disable-warnings", "-p", tensorflow_recorder.__name__]
    command = [sys.executable, "-m", "pytest", *options, *(f"test_{name}.py" for name in FILES)]
    # Some tests fail because they look at the converted model, and there is none.
    if subprocess.run(command, cwd=tests, env=environment).returncode not in (0, 1):
        sys.exit("The graphs could not be recorded")


def erase_sizes(graph: Any) -> None:
    for node in graph.node:
        node.attr.pop("_output_shapes", None)
        if node.op == "Placeholder" and tf.as_dtype(node.attr["dtype"].type).is_floating:
            for dim in node.attr["shape"].shape.dim:
                dim.size = -1


def through_onnx(graph: Any, outputs: list[str]) -> tvm.IRModule:
    from tf2onnx.convert import from_graph_def

    from tvm.relax.frontend.onnx import from_onnx

    inputs = tensorflow_recorder.input_names(graph)
    return from_onnx(from_graph_def(graph, input_names=inputs, output_names=outputs, opset=18)[0])


ROUTES = {"native": from_tensorflow, "tf2onnx": through_onnx}


def load_runtime(route: str, symbolic: bool, host: bool) -> runner.Runtime:
    """Pay for the lazy imports and set-up once, before the children are forked."""

    def run(case: Case, enter: Callable[[str], None]) -> list[Any]:
        graph = tf.compat.v1.GraphDef.FromString(case.model[0])
        if symbolic:
            erase_sizes(graph)
        return runner.run_on_tvm(ROUTES[route](graph, outputs=case.model[1]), case, enter, host)

    with tf.Graph().as_default() as graph:
        result = tf.nn.relu(tf.compat.v1.placeholder("float32", [None]))
    tvm.compile(from_tensorflow(graph, outputs=[result.name]), target="llvm")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runner.add_options(parser)
    parser.add_argument("--route", choices=ROUTES, default="native")
    args = parser.parse_args()

    paths = [
        path for path in sorted(recorded_graphs().iterdir()) if re.search(args.match, path.stem)
    ]
    cases = [pickle.loads(path.read_bytes()) for path in paths]
    outcomes = runner.run_all(
        cases, load_runtime(args.route, args.symbolic, args.host), args.jobs, args.timeout
    )
    prefix = "tensorflow" if args.route == "native" else args.route
    form = "symbolic" if args.symbolic else "static"
    known_failures = Path(__file__).with_name(f"{prefix}_{form}_failures.txt")
    sys.exit(not runner.report(outcomes, known_failures, args.update))


if __name__ == "__main__":
    main()
