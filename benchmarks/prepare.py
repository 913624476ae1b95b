"""Save the models and their expected results, and compile them with TVM."""

import importlib
import os
import time
import warnings
from contextlib import closing
from typing import Any

from .results import Results
from .runtimes import ROUTES, RUNTIMES
from .store import Store, source_of
from .worker import Failure, Worker
from .workloads import Model, Workload


class _Source:
    def __init__(self, name: str, store: Store) -> None:
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
        warnings.simplefilter("ignore")
        self.module = importlib.import_module(f".sources.{name}", __package__)
        self.store = store

    def save(self, workload: Workload, route: str) -> None:
        if not self.store.model(workload.model, route).exists():
            self.module.save_model(self.store, workload.model, route)
        if not self.store.expected(workload, route).exists():
            self.store.save_expected(workload, route, self.module.expected(self.store, workload))


def save_models(store: Store, jobs: list[tuple[Workload, str]], results: Results) -> None:
    """Make what `store` lacks."""
    missing: dict[str, list[tuple[Workload, str]]] = {}
    for workload, route in dict.fromkeys((w, RUNTIMES[runtime][1]) for w, runtime in jobs):
        if not (
            store.model(workload.model, route).exists() and store.expected(workload, route).exists()
        ):
            missing.setdefault(source_of(workload.model, route), []).append((workload, route))
    for name, wanted in missing.items():
        with closing(Worker(_Source, name, store)) as source:
            for workload, route in wanted:
                print(f"saving {workload.name} for the {route} route", flush=True)
                try:
                    source.call("save", workload, route)
                except Failure as failure:
                    results.complain(f"{workload.name}, {route}", failure)


class _Compiler:
    def __init__(self, route: str, store: Store) -> None:
        self.route, self.store = route, store
        name = "tensorflow" if route == "native" else route
        self.frontend = importlib.import_module(f"tvm.relax.frontend.{name}")

    def _import(self, model: Model) -> Any:
        path = self.store.model(model, self.route)
        if self.route == "native":
            return self.frontend.from_tensorflow(str(path))
        if self.route == "onnx":
            import onnx

            return self.frontend.from_onnx(onnx.load(path))
        import torch

        return self.frontend.from_exported_program(torch.export.load(path))

    def compile(self, model: Model) -> float:
        """Export a library, and return the seconds taken to import and compile."""
        import tvm

        start = time.perf_counter()
        executable = tvm.compile(self._import(model), target=tvm.target.Target.from_device("cpu"))
        seconds = time.perf_counter() - start
        executable.export_library(str(self.store.library(model, self.route)))
        return seconds


def compile_models(store: Store, jobs: list[tuple[Workload, str]], results: Results) -> None:
    for route in ROUTES:
        with closing(Worker(_Compiler, route, store)) as compiler:
            for model in dict.fromkeys(w.model for w, runtime in jobs if runtime == route):
                library = store.library(model, route)
                library.parent.mkdir(parents=True, exist_ok=True)
                library.unlink(missing_ok=True)
                seconds = None
                try:
                    seconds = compiler.call("compile", model)
                    print(f"compiled {model.name}, {route}, in {seconds:.1f} s", flush=True)
                except Failure as failure:
                    results.complain(f"{model.name}, {route}", failure)
                results.record("compile", model.name, route, seconds)
