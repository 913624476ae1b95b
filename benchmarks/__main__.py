"""The command line."""

import argparse
import os
import sys
from pathlib import Path

from . import measure, prepare, report
from .results import Results
from .runtimes import ROUTES, RUNTIMES
from .store import Store
from .workloads import BY_NAME, GROUPS

STEPS = ("prepare", "compile", "time", "memory", "chart")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Run the steps on the chosen workloads and runtimes, then print the table.",
    )

    def add_list(*flags: str, choices: list[str], default: list[str]) -> None:
        help = f"any of: {' '.join(choices)} (default: {' '.join(default)})"
        parser.add_argument(
            *flags, nargs="*", choices=choices, default=default, metavar="NAME", help=help
        )

    add_list("-s", "--steps", choices=[*STEPS], default=[*STEPS])
    add_list("-w", "--workloads", choices=[*GROUPS, *BY_NAME], default=["main"])
    add_list("-r", "--runtimes", choices=[*RUNTIMES], default=[*RUNTIMES])
    parser.add_argument("--models", type=Path, default="build/benchmarks/models", help="a cache")
    parser.add_argument("--output", type=Path, default="build/benchmarks", help="for the results")
    parser.add_argument("--threads", type=int, default=2, help="for every runtime (default: 2)")
    parser.add_argument("--turns", type=int, default=7, help="for every runtime (default: 7)")
    options = parser.parse_args()
    if min(options.threads, options.turns) < 1:
        parser.error("--threads and --turns must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    store = Store(options.models, options.output)
    results = Results(options.output / "results.json")
    chosen = (w for name in options.workloads for w in GROUPS.get(name) or [BY_NAME[name]])
    workloads = list(dict.fromkeys(chosen))
    # The goals for published models, memory and growth are set against onnxruntime alone.
    against_onnxruntime = (*ROUTES, "onnxruntime")
    jobs = [
        (workload, name)
        for workload in workloads
        for name in dict.fromkeys(options.runtimes)
        if RUNTIMES[name][1] in workload.model.routes
        and (name in against_onnxruntime or workload in GROUPS["main"] + GROUPS["other"])
    ]
    if "prepare" in options.steps:
        prepare.save_models(store, jobs, results)
    if "compile" in options.steps:
        prepare.compile_models(store, jobs, results)
    if "time" in options.steps:
        measure.time_all(store, jobs, results, options.threads, options.turns)
    if "memory" in options.steps:
        weighed = [
            (w, n) for w, n in jobs if n in against_onnxruntime and w not in GROUPS["tenfold"]
        ]
        measure.weigh_all(store, weighed, results, options.threads)
    if "chart" in options.steps:
        report.draw(results, workloads, options.output / "speed.png")
    print(report.table(results, workloads))
    return int(
        any(results.row("seconds", w.name).get(n, 0) is None for w, n in jobs if n in ROUTES)
    )


if __name__ == "__main__":
    sys.exit(main())
