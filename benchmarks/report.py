"""Turn measurements into a Markdown table and a chart."""

import statistics
from collections.abc import Iterable
from pathlib import Path

from .results import Results
from .runtimes import PEERS, ROUTES, RUNTIMES
from .workloads import GROUPS, Workload

LABELS = {
    "native": "TVM",
    "onnx": "TVM via ONNX",
    "torch": "TVM via PyTorch",
    "onnxruntime": "onnxruntime",
    "openvino": "OpenVINO",
    "tensorflow": "TensorFlow",
    "xla": "XLA",
}


def _first_route(row: dict[str, float | None]) -> str:
    return next((route for route in ROUTES if route in row), ROUTES[0])


def speedup(results: Results, workload: Workload) -> float | None:
    """The fastest peer's time over that of TVM's first route, which is the native one."""
    row = results.row("seconds", workload.name)
    peers = [seconds for name in PEERS if (seconds := row.get(name))]
    ours = row.get(_first_route(row))
    return min(peers) / ours if ours and peers else None


def _number(value: float | None) -> str:
    if value is None:
        return "fails"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def _beside_onnxruntime(row: dict[str, float | None]) -> str:
    names = [_first_route(row), "onnxruntime"]
    return " / ".join(_number(row[name]) for name in names) if set(names) <= set(row) else ""


def _cells(results: Results, workload: Workload) -> dict[str, str]:
    seconds = results.row("seconds", workload.name)
    tenfold = results.row("seconds", workload.tenfold().name)
    growth = {n: (t := tenfold[n]) and t / s for n, s in seconds.items() if s and n in tenfold}
    compiled = results.row("compile", workload.model.name)
    slowest = max((value for value in compiled.values() if value), default=None)
    ratio = speedup(results, workload)
    return {
        "Name": workload.name,
        "Model": f"`{workload.title}`" if "[" in workload.title else workload.title,
        "Input": str(workload.shape),
        **{LABELS[name]: _number(value and value * 1e3) for name, value in seconds.items()},
        "Speed-up": f"**{ratio:.2f}**" if ratio else "",
        "Compile s": f"{slowest:.1f}" if slowest else "",
        "Peak MB": _beside_onnxruntime(results.row("megabytes", workload.name)),
        "Tenfold": _beside_onnxruntime(growth),
    }


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(results: Results, workloads: list[Workload]) -> str:
    rows = []
    for title, group in GROUPS.items():
        chosen = [workload for workload in group if workload in workloads]
        if title == "tenfold":
            # These show in the Tenfold column when their usual size is in the table.
            chosen = [w for w in chosen if w not in map(Workload.tenfold, workloads)]
        rows += [_cells(results, workload) for workload in chosen]
        ratios = [ratio for workload in chosen if (ratio := speedup(results, workload))]
        if len(ratios) == len(chosen) > 1:
            mean = statistics.geometric_mean(ratios)
            rows.append({"Name": title, "Model": "geometric mean", "Speed-up": f"**{mean:.2f}**"})
    columns = ["Name", "Model", "Input", *(LABELS[name] for name in RUNTIMES)]
    columns += ["Speed-up", "Compile s", "Peak MB", "Tenfold"]
    columns = [column for column in columns if any(row.get(column) for row in rows)]
    lines = [_line(columns), _line("---" for _ in columns)]
    lines += [_line(row.get(column, "") for column in columns) for row in rows]
    legend = (
        "Times are medians in milliseconds. Speed-up is against the fastest peer in the row. "
        "Compile is the import and compilation on the slowest route. Peak MB and Tenfold, the "
        "growth in time for ten times the steps or batch, read TVM / onnxruntime."
    )
    return "\n".join([*lines, "", legend, ""])


def draw(results: Results, workloads: list[Workload], path: Path) -> None:
    from matplotlib.figure import Figure

    shown = [w for w in workloads if w not in GROUPS["tenfold"] and speedup(results, w)]
    ratios = [speedup(results, workload) or 0.0 for workload in shown]
    figure = Figure(figsize=(8, 1 + 0.25 * len(shown)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [f"{workload.title} on {workload.shape}" for workload in shown],
        [ratio - 1 for ratio in ratios],
        left=1,
        color=["#2b7bba" if ratio >= 1 else "#d9692a" for ratio in ratios],
    )
    axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("TVM's speed over the fastest peer's")
    axes.use_sticky_edges = False
    axes.margins(x=0.15, y=0.01)
    axes.invert_yaxis()
    figure.savefig(path, dpi=110)
