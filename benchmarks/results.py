"""Measurements, saved as they come in."""

import json
import sys
from pathlib import Path

from anyshape.files import write_text


class Results:
    """Values by quantity, row and runtime. None marks a runtime that failed or was wrong."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, dict[str, dict[str, float | None]]] = (
            json.loads(path.read_text()) if path.exists() else {}
        )

    def row(self, quantity: str, name: str) -> dict[str, float | None]:
        return self.values.setdefault(quantity, {}).setdefault(name, {})

    def forget(self, quantity: str, name: str) -> None:
        """Drop a row, so that times from different runs are never compared."""
        self.row(quantity, name).clear()

    def record(self, quantity: str, name: str, runtime: str, value: float | None) -> None:
        self.row(quantity, name)[runtime] = value
        write_text(self.path, json.dumps(self.values, indent=1))

    def complain(self, subject: str, failure: Exception) -> None:
        last_lines = str(failure).strip().splitlines()[-12:]
        print(f"FAILED {subject}:", *last_lines, sep="\n  ", file=sys.stderr, flush=True)
