"""Writes that leave either the old state or the new one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .process import decode, encode


def read_text(path: Path) -> str:
    """Read a file as the editors of any platform save it."""
    return decode(path.read_bytes()).removeprefix("\ufeff").replace("\r\n", "\n")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a path to make a file or folder at, which becomes `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        draft = Path(folder, "draft")
        yield draft
        if target.is_dir():
            shutil.move(target, Path(folder, "old"))
        draft.replace(target)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(encode(text))
