"""Run the five reports on the stock releases and on the installed wheels, and print a table."""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from . import stock

Outcomes = dict[tuple[str, str], list[bool]]

ROUTES = {
    "native": "`from_tensorflow`",
    "tf2onnx": "tf2onnx, onnxruntime",
    "tf2onnx+tvm": "tf2onnx, `from_onnx`",
    "export": "`torch.export`",
    "fx": "`from_fx`",
    "trace": "`torch.jit.trace`",
}


def run_reports(env: dict[str, str]) -> Outcomes:
    """Whether each test passed, by its report and route."""
    outcomes: Outcomes = defaultdict(list)
    for marker, legacy_keras in (("keras2", "1"), ("not keras2", "0")):
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.xml")
            # Worker processes, so that a crash costs one test.
            options = ["-qq", "--tb=no", "-rN", "--disable-warnings", "--numprocesses=auto"]
            command = [sys.executable, "-m", "pytest", *options, f"--junitxml={results}"]
            subprocess.run(
                [*command, "-m", marker, "tests/reports"],
                env=env | {"TF_USE_LEGACY_KERAS": legacy_keras},
                stdout=sys.stderr,
            )
            for test in ElementTree.parse(results).iter("testcase"):
                report = test.attrib["classname"].rpartition(".test_")[2]
                (route,) = ROUTES.keys() & re.split(r"[-\[\]]", test.attrib["name"])
                outcomes[report, route].append(len(test) == 0)
    return outcomes


def main() -> int:
    before, after = run_reports(stock.environment()), run_reports(dict(os.environ))
    print("| Report | Route | Stock | anyshape |\n|---|---|---|---|")
    for report in sorted({report for report, _ in after}):
        for route, title in ROUTES.items():
            if (report, route) in after:
                runs = before[report, route], after[report, route]
                counts = [f"{sum(passed)} of {len(passed)}" for passed in runs]
                print("|", " | ".join([report.replace("_", " "), title, *counts]), "|")
    return int(not after or not all(map(all, after.values())))


if __name__ == "__main__":
    sys.exit(main())
