"""Objects that live in a process of their own, which is stopped between calls."""

import multiprocessing
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import psutil


class Failure(Exception):
    """A call raised an error or ended its process."""


def _serve(pipe: Connection, make: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    target = None
    while True:
        method, parameters = pipe.recv()
        try:
            target = target or make(*arguments)
            pipe.send((getattr(target, method)(*parameters), None))
        except Exception:
            pipe.send((None, traceback.format_exc()))


class Worker:
    """Calls methods of `make(*arguments)`, in a new process after a crash."""

    def __init__(self, make: Callable[..., Any], *arguments: Any) -> None:
        self.make, self.arguments = make, arguments
        self.process: Any = None

    def call(self, method: str, *parameters: Any) -> Any:
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.pipe, far_end = context.Pipe()
            self.process = context.Process(target=_serve, args=(far_end, self.make, self.arguments))
            self.process.start()
            far_end.close()
        handle = psutil.Process(self.process.pid)
        handle.resume()
        try:
            self.pipe.send((method, parameters))
            result, error = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            raise Failure("the process crashed") from None
        # Idle thread pools spin, which would slow the runtime that is timed next.
        handle.suspend()
        if error:
            raise Failure(error)
        return result

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.process = None
