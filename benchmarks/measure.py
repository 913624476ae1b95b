"""Check each runtime's results, then measure its time and memory."""

import statistics
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from .results import Results
from .runtimes import RUNTIMES
from .store import Store
from .worker import Failure, Worker
from .workloads import Workload

TURN_SECONDS = 0.1


def _status_megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


class _Session:
    def __init__(self, name: str, store: Store, threads: int) -> None:
        kind, self.route = RUNTIMES[name]
        self.runtime, self.store = kind(self.route, threads), store

    def load(self, workload: Workload) -> None:
        self.inputs = [self.runtime.tensor(array) for array in workload.inputs()]
        self.run = self.runtime.load(self.store, workload.model)
        with np.load(self.store.expected(workload, self.route)) as saved:
            expected = list(saved.values())
        # The second call meets whatever the first left in the runtime's buffers.
        for _ in range(2):
            actual = self.runtime.arrays(self.run(*self.inputs))
            for got, wanted in zip(actual, expected, strict=True):
                np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=2e-4, strict=True)

    def turn(self) -> list[float]:
        """The seconds taken by each of a burst of calls."""
        run, inputs, clock = self.run, self.inputs, time.perf_counter
        run(*inputs)
        seconds = []
        now = clock()
        end = now + TURN_SECONDS
        while now < end:
            start = clock()
            run(*inputs)
            now = clock()
            seconds.append(now - start)
        return seconds

    def peak_megabytes(self, workload: Workload) -> float:
        """The peak memory to load and run a model, above the imports and the inputs."""
        inputs = [self.runtime.tensor(array) for array in workload.inputs()]
        # This resets the kernel's high-water mark.
        Path("/proc/self/clear_refs").write_text("5")
        before = _status_megabytes("VmRSS")
        run = self.runtime.load(self.store, workload.model)
        for _ in range(3):
            run(*inputs)
        return _status_megabytes("VmHWM") - before


def time_all(
    store: Store, jobs: list[tuple[Workload, str]], results: Results, threads: int, turns: int
) -> None:
    """Record median times, with the runtimes taking turns on each workload."""
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(closing(Worker(_Session, name, store, threads)))
            for name in RUNTIMES
        }
        for workload in dict.fromkeys(workload for workload, _ in jobs):
            samples: dict[str, list[float]] = {name: [] for w, name in jobs if w == workload}
            results.forget("seconds", workload.name)
            for turn in range(turns):
                for name in list(samples):
                    try:
                        if turn == 0:
                            workers[name].call("load", workload)
                        samples[name] += workers[name].call("turn")
                    except Failure as failure:
                        results.complain(f"{workload.name}, {name}", failure)
                        results.record("seconds", workload.name, name, None)
                        del samples[name]
            for name, seconds in samples.items():
                results.record("seconds", workload.name, name, statistics.median(seconds))


def weigh_all(
    store: Store, jobs: list[tuple[Workload, str]], results: Results, threads: int
) -> None:
    """Record peak memory, each in a fresh process. This needs Linux."""
    for workload, name in jobs:
        megabytes = None
        with closing(Worker(_Session, name, store, threads)) as worker:
            try:
                megabytes = worker.call("peak_megabytes", workload)
            except Failure as failure:
                results.complain(f"{workload.name}, {name}", failure)
        results.record("megabytes", workload.name, name, megabytes)
