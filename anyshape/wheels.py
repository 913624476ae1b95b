"""Build a project's patched wheel from its release file."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from . import release
from .files import replacing
from .git import Git
from .process import encode, run
from .project import Project

# The earliest time that a zip file can hold.
_REPRODUCIBLE = {"SOURCE_DATE_EPOCH": "315532800"}


def unpack(wheel: Path, scratch: Path) -> Path:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", scratch / "unpacked", wheel)
    (folder,) = (scratch / "unpacked").iterdir()
    return folder


def pack(project: Project, folder: Path, scratch: Path) -> Path:
    """Pack a folder with our local version, and with no trace of the time or the umask."""
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() or path.stat().st_mode & 0o100 else 0o644)
    packed = Path(tempfile.mkdtemp(dir=scratch))
    run(
        *(sys.executable, "-m", "wheel", "pack", "--local-version", project.local_version),
        *("--dest-dir", packed, folder),
        env=_REPRODUCIBLE,
    )
    (wheel,) = packed.iterdir()
    return wheel


def pip_wheel(
    source: Path,
    scratch: Path,
    *options: str,
    python: str | Path = sys.executable,
    env: dict[str, str] | None = None,
    show: bool = False,
) -> Path:
    run(
        python,
        *("-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation"),
        *("--wheel-dir", str(scratch / "built"), *options, str(source)),
        # tf2onnx's setup.py would stamp the wheel with the HEAD of any repository around it.
        env={"GIT_CEILING_DIRECTORIES": os.fspath(source.resolve().parent), **(env or {})},
        show=show,
    )
    (wheel,) = (scratch / "built").iterdir()
    return wheel


def from_tree(project: Project, git: Git, head: str, scratch: Path) -> Path:
    """Build a pure Python project's wheel from a commit."""
    git.write_tree(head, scratch / "source")
    return pack(project, unpack(pip_wheel(scratch / "source", scratch), scratch), scratch)


def from_release(project: Project, git: Git, head: str, scratch: Path) -> Path:
    """Build the wheel for the series that ends in `head`, in the folder `scratch`."""
    archive = release.archive(project)
    if project.release == "sdist":
        return from_tree(project, git, head, scratch)
    folder = unpack(archive, scratch)
    trees = [f"{revision}:{project.source_root}" for revision in (release.BASE, head)]
    changes = git.fields("diff-tree", "-r", "--name-status", *trees)
    for status, path in zip(changes[::2], changes[1::2]):
        if status == "D":
            (folder / path).unlink()
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            blob = Path(project.source_root, path).as_posix()
            (folder / path).write_bytes(encode(git("cat-file", "blob", f"{head}:{blob}")))
    return pack(project, folder, scratch)


def publish(wheel: Path, output: Path) -> Path:
    """Put a wheel in `output`, in place of our earlier wheels of its package."""
    target = output / wheel.name
    with replacing(target) as draft:
        shutil.copyfile(wheel, draft)
    for other in output.glob(f"{wheel.name.partition('-')[0]}-*+anyshape.*.whl"):
        if other != target:
            other.unlink()
    return target
