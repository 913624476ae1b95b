"""Write docs/tensorflow-operators.md from the importer's registry."""

import inspect
from collections import defaultdict
from pathlib import Path

from anyshape.files import write_text
from tvm.relax.frontend.tensorflow import passes, registry

PAGE = Path(__file__).parents[1] / "docs" / "tensorflow-operators.md"
INTRODUCTION = """\
# TensorFlow operators

The operators that [`from_tensorflow`](tensorflow.md) imports. Any other is refused by name, and
so is any of these on string or quantized tensors. Only the families "Complex numbers" and
"Spectral" take complex ones. `python -m ci.tensorflow_table` writes this page from the code.

| Family | Operators |
|---|---|
"""


def families() -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for name, operator in [*registry.operators().items(), *registry.operators(True).items()]:
        module = inspect.getmodule(getattr(operator.function, "func", operator.function))
        assert module is not None
        if name not in passes.INTRODUCED:
            found[module.__name__.rpartition(".")[2].replace("_", " ")].add(name)
    return dict(sorted(found.items())) | {"resolved before translation": set(passes.RESOLVED)}


def page() -> str:
    rows = [
        f"| {family.capitalize()} | {', '.join(sorted(names))} |\n"
        for family, names in families().items()
    ]
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    write_text(PAGE, page())
