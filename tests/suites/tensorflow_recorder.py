"""A pytest plugin that makes tf2onnx's tests save their graphs instead of converting them.

A graph is left out if its test checks no values, if it has no input, or if it holds a random
operator, a lookup table, a PlaceholderWithDefault, or a string, complex or quantized tensor.
"""

import inspect
import os
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from .runner import PLAIN_DTYPE, Case

LEFT_OUT = re.compile("Random|Multinomial|Table|PlaceholderWithDefault")


def input_names(graph: Any) -> list[str]:
    return [f"{node.name}:0" for node in graph.node if node.op == "Placeholder"]


def _in_scope(graph: Any) -> bool:
    nodes = [*graph.node, *(n for function in graph.library.function for n in function.node_def)]
    nodes = [node for node in nodes if node.op != "Const"]  # an assertion's message is a string
    types = {tf.as_dtype(a.type).name for node in nodes for a in node.attr.values() if a.type}
    is_plain = all(PLAIN_DTYPE.fullmatch(name) for name in types - {"variant"})
    return is_plain and not any(LEFT_OUT.search(node.op) for node in nodes)


def _save(test: Any, given: dict[str, Any]) -> None:
    feeds, outputs = given["feed_dict"], given["output_names_with_port"]
    how = given["as_session"], given["premade_placeholders"], given["large_model"]
    results, graph, _ = test.freeze_and_run_tf(given["func"], feeds, outputs, *how)
    inputs = [np.asarray(feeds[name]) for name in input_names(graph)]
    expected = [np.asarray(value) for value in results[: len(outputs)]]
    is_plain = all(PLAIN_DTYPE.fullmatch(array.dtype.name) for array in inputs + expected)
    if given["check_value"] and inputs and is_plain and _in_scope(graph):
        folder, stem = Path(os.environ["GRAPH_FOLDER"]), test.id().replace("test_", "")
        name = f"{stem}.{len(list(folder.glob(f'{stem}.*')))}"
        model = graph.SerializeToString(), outputs
        case = Case(name, model, inputs, expected, max(given["rtol"], 1e-4), given["atol"])
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(case))


def pytest_sessionstart() -> None:
    from backend_test_base import Tf2OnnxBackendTestBase

    signature = inspect.signature(Tf2OnnxBackendTestBase.run_test_case)

    def run_test_case(test: Any, *args: Any, **kwargs: Any) -> None:
        call = signature.bind(test, *args, **kwargs)
        call.apply_defaults()
        _save(test, call.arguments)

    Tf2OnnxBackendTestBase.run_test_case = run_test_case
