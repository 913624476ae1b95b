"""Compare the importers' IR with stock's, on static models that stock gets right.

TVM's own tests compare IR structurally, so each difference outdates some of them. The known
ones are in ir_differences.txt, each with the patch that makes it and names it in its message.
"""

import argparse
import copy
import difflib
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tvm_ffi

from anyshape import series
from ci import stock
from tvm.relax.frontend.onnx import from_onnx

from . import onnx_conformance, runner, static_torch
from .runner import Case

KNOWN = Path(__file__).with_name("ir_differences.txt")
REFUSED = "The patched importer refuses it."


def known_patterns() -> list[str]:
    """The patterns for the names of the cases that are known to differ."""
    patches = series.listed(series.read_snapshot(Path("patches/tvm")))
    rows = [line.partition("#")[0].split() for line in KNOWN.read_text().splitlines()]
    for patch, *_ in filter(None, rows):
        if patch not in patches:
            sys.exit(f"{KNOWN.name} names the patch {patch}, which is not in the series")
    return [pattern for row in rows for pattern in row[1:]]


def onnx_cases() -> Iterator[Case]:
    """The standard's cases, also with their short operands as initializers, as exporters write."""
    for case in filter(onnx_conformance.in_scope, onnx_conformance.load_cases()):
        yield case
        model, inputs = copy.deepcopy(case.model), list(case.inputs)
        for position in reversed(range(1, len(inputs))):
            value = inputs[position]
            if isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= 8:
                name = model.graph.input.pop(position).name
                model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
                del inputs[position]
        if len(inputs) < len(case.inputs):
            yield replace(case, name=f"fixed_{case.name}", model=model, inputs=inputs)


def record(folder: Path, match: str, jobs: int, run: bool) -> None:
    """Save the IR of each case that imports and, if `run`, also gives the right result."""
    torch_cases = list(static_torch.load_cases())
    cases = [case for case in (*onnx_cases(), *torch_cases) if re.search(match, case.name)]
    static_torch.import_case(torch_cases[0])  # Lazy imports, once and not in each child.

    def runtime(case: Case, enter: Callable[[str], None]) -> list[Any]:
        is_onnx = isinstance(case.model, onnx.ModelProto)
        module = from_onnx(case.model) if is_onnx else static_torch.import_case(case)
        (folder / case.name).write_text(f"{tvm_ffi.structural_hash(module)}\n{module.script()}")
        return runner.run_on_tvm(module, case, enter) if run else case.expected

    for name, outcome in runner.run_all(cases, runtime, jobs, timeout=60).items():
        if outcome.status != runner.PASS:
            (folder / name).unlink(missing_ok=True)


def difference(before: Path, after: Path) -> str:
    if not after.exists():
        return REFUSED
    (old_hash, *old), (new_hash, *new) = (path.read_text().splitlines() for path in (before, after))
    if old_hash == new_hash:
        return ""
    return "\n".join(difflib.unified_diff(old, new, lineterm="", n=0)) or "The constants differ."


def surprises(found: dict[str, str], patterns: list[str], is_complete: bool) -> Iterator[str]:
    """Describe each difference that no pattern covers, and each pattern that is out of date."""
    for name, text in sorted(found.items()):
        is_listed = any(re.fullmatch(pattern, name) for pattern in patterns)
        if is_listed != bool(text) or text == REFUSED:
            yield f"== {name}\n{text or 'It no longer differs.'}"
    for pattern in patterns if is_complete else ():
        if not any(re.fullmatch(pattern, name) for name in found):
            yield f"== {pattern}\nIt matches no case that stock gets right."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", metavar="REGEX", help="filter on the case's name")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--record-stock", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.record_stock:
        record(options.record_stock, options.match, options.jobs, run=True)
        return 0

    patterns = known_patterns()
    with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as after:
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--record-stock", before]
        subprocess.run(command, env=stock.environment(), check=True)
        record(Path(after), options.match, options.jobs, run=False)
        found = {old.name: difference(old, Path(after, old.name)) for old in Path(before).iterdir()}

    problems = list(surprises(found, patterns, is_complete=not options.match))
    differing = sum(map(bool, found.values()))
    summary = f"{differing} of {len(found)} differ; {len(problems)} not as {KNOWN.name} says"
    print(*problems, summary, sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
