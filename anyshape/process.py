"""Run other programs, and report to the user."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


class Error(Exception):
    """A failure that the user can act on; it is printed without a traceback."""


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Start the message of any error with `subject`."""
    try:
        yield
    except Error as error:
        raise Error(f"{subject}: {error}") from error


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def run(
    *command: str | Path,
    cwd: Path | None = None,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    show: bool = False,
) -> str:
    """Return a command's output, or with `show` let the user watch it."""
    # A git hook's variables would point every git below us at the user's repository.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    }
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            input=encode(stdin),
            env={**inherited, **(env or {})},
            capture_output=not show,
        )
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error}") from error
    if done.returncode:
        output = "" if show else decode(done.stderr or done.stdout).strip()
        raise Error(output or f"`{' '.join(map(str, command))}` exited with {done.returncode}")
    return decode(done.stdout or b"")
