"""Run a suite's cases, each in a forked child, so that a crash or a hang costs one case."""

import argparse
import gc
import json
import os
import re
import signal
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

PASS, WRONG = "pass", "WRONG"
STATUSES = (
    PASS,
    "unsupported op",
    "import error",
    "compile error",
    "run error",
    "crash",
    "timeout",
    WRONG,
)
PLAIN_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)")
MISSING_OPERATOR = re.compile(r"not supported for frontend|NOT_IMPLEMENTED|not implemented\.")


@dataclass(frozen=True)
class Case:
    name: str
    model: Any
    inputs: list[Any]
    expected: list[Any]
    rtol: float
    atol: float


class Outcome(NamedTuple):
    status: str
    detail: str

    def __str__(self) -> str:
        return f"{self.status}: {' '.join(self.detail.split())[:200]}"


# A runtime returns a case's outputs. It names each stage as it enters it, starting after
# "import", so that a failure can be attributed.
Runtime = Callable[[Case, Callable[[str], None]], list[Any]]


def run_on_tvm(
    module: Any, case: Case, enter: Callable[[str], None], host: bool = False
) -> list[Any]:
    """Compile an imported module and run it. A list is a sequence, None an empty optional.

    The target is this machine's CPU if `host`, else plain "llvm".
    """
    import tvm_ffi

    import tvm

    def wrap(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(wrap, value))
        return None if value is None else tvm.runtime.tensor(value)

    def unwrap(value: Any) -> Any:
        if isinstance(value, tvm_ffi.Shape):  # how the stock release returns a Shape's result
            return np.array(list(value), "int64")
        if isinstance(value, tvm_ffi.Array | tvm_ffi.List | list | tuple):
            return list(map(unwrap, value))
        if hasattr(value, "numpy"):
            return value.numpy()
        return None if value is None else np.asarray(value)

    enter("compile")
    target = tvm.target.Target.from_device("cpu") if host else "llvm"
    machine = tvm.relax.VirtualMachine(tvm.compile(module, target=target), tvm.cpu())
    enter("run")
    result = unwrap(machine["main"](*wrap(case.inputs)))
    return result if len(case.expected) > 1 else [result]


def difference(got: Any, want: Any, case: Case) -> str | None:
    """Describe the first difference in structure, shape, dtype or values, if there is one."""
    if type(got) is not type(want):
        return f"kind: {type(got).__name__}, expected {type(want).__name__}"
    if want is None:
        return None
    if isinstance(want, list):
        if len(got) != len(want):
            return f"length: {len(got)}, expected {len(want)}"
        found = (difference(g, w, case) for g, w in zip(got, want))
        return next((f"[{i}] {text}" for i, text in enumerate(found) if text), None)
    if got.shape != want.shape:
        return f"shape: {got.shape}, expected {want.shape}"
    if got.dtype != want.dtype:
        return f"dtype: {got.dtype}, expected {want.dtype}"
    if "float" in want.dtype.name:
        rtol = max(case.rtol, 2**-6) if want.dtype.name == "bfloat16" else case.rtol  # 2 ulp
        same = np.isclose(got.astype(float), want.astype(float), rtol, case.atol, equal_nan=True)
    else:
        same = np.asarray(got == want)
    if same.all():
        return None
    return f"values: {(~same).sum()}/{same.size} differ: {got[~same][:3]}, not {want[~same][:3]}"


def _run_child(case: Case, runtime: Runtime, record: Path, timeout: int) -> NoReturn:
    """Run one case, keeping the outcome so far in `record` in case the process dies."""
    stage = ""

    def enter(name: str) -> None:
        nonlocal stage
        stage = name
        record.write_text(json.dumps(["crash", f"during {name}"]))

    try:
        signal.alarm(timeout)  # no handler, so this also ends a hang in native code
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        enter("import")
        try:
            got = runtime(case, enter)
        except Exception as error:
            detail = f"{type(error).__name__}: {error}"[:600]
            missing = stage == "import" and MISSING_OPERATOR.search(detail)
            status = "unsupported op" if missing else f"{stage} error"
        else:
            enter("compare")
            detail = difference(got, case.expected, case) or ""
            status = WRONG if detail else PASS
        record.write_text(json.dumps([status, detail]))
    finally:
        os._exit(0)


def run_all(cases: list[Case], runtime: Runtime, jobs: int, timeout: int) -> dict[str, Outcome]:
    """Run the cases, `jobs` at a time, and return each one's outcome by its name."""
    outcomes: dict[str, Outcome] = {}
    waiting = cases[::-1]
    running: dict[int, Path] = {}
    gc.freeze()  # or each child's collector would touch, and so copy, the parent's heap
    with tempfile.TemporaryDirectory() as folder:
        while waiting or running:
            if waiting and len(running) < jobs:
                case = waiting.pop()
                record = Path(folder, case.name)
                record.write_text('["crash", ""]')
                pid = os.fork()
                if pid == 0:
                    _run_child(case, runtime, record, timeout)
                running[pid] = record
                continue
            pid, code = os.wait()
            record = running.pop(pid)
            status, detail = json.loads(record.read_text() or '["crash", ""]')
            if os.WIFSIGNALED(code):
                cause = signal.Signals(os.WTERMSIG(code))
                status = "timeout" if cause == signal.SIGALRM else "crash"
                detail = f"{cause.name} {detail}"
            outcomes[record.name] = Outcome(status, detail)
    return outcomes


def summary(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return f"{counts.total()} cases: " + ", ".join(f"{counts[s]} {s}" for s in STATUSES)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that every suite has."""
    parser.add_argument("--symbolic", action="store_true", help="make float inputs' dims unknown")
    parser.add_argument("--host", action="store_true", help='compile for this CPU, not "llvm"')
    parser.add_argument("--match", default="", metavar="REGEX", help="filter on the case's name")
    parser.add_argument("--jobs", type=_positive, default=1)
    parser.add_argument("--timeout", type=_positive, default=60, help="seconds per case")
    parser.add_argument("--update", action="store_true", help="rewrite the list of known failures")


def report(outcomes: dict[str, Outcome], known_failures: Path, update: bool) -> bool:
    """Print the outcomes; return whether exactly the listed cases fail, as they are listed.

    The list has a line "name: status: reason" for each case that does not pass. `update`
    rewrites the lines of the cases that were run.
    """
    lines = known_failures.read_text().splitlines() if known_failures.exists() else []
    known = dict(line.split(": ", 1) for line in lines if line)
    surprises = []
    for name, outcome in sorted(outcomes.items()):
        listed = known.pop(name, PASS).split(": ")[0]
        if outcome.status != PASS:
            known[name] = str(outcome)
            print(f"{name}: {outcome}")
        if outcome.status != listed:
            surprises.append(f"{name} ({outcome.status}, was {listed})")
    print(summary(outcomes.values()))
    if update:
        known_failures.write_text("".join(f"{name}: {known[name]}\n" for name in sorted(known)))
    elif surprises:
        print(f"{len(surprises)} differ from {known_failures.name}: {', '.join(surprises[:20])}")
    return update or not surprises
