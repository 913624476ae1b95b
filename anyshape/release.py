"""Fetch a project's pinned release, and cache it with a git repository of its source."""

import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from .git import Git
from .process import Error, run, say
from .project import Project

BASE = "upstream"
"""The tag of the unpatched source, in every repository that the tool makes."""


def _cached(project: Project, name: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "anyshape")
    folder = Path(os.environ.get("ANYSHAPE_CACHE") or default).absolute() / project.release_hash
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def _publish(draft: Path, target: Path) -> None:
    try:
        draft.rename(target)
    except OSError:
        # Another process may have cached the same bytes first.
        if not target.exists():
            raise


def archive(project: Project) -> Path:
    """The release file, with its hash verified."""
    folder = _cached(project, "download")
    if not folder.exists():
        say(f"{project.name}: downloading {project.package} {project.version}")
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            requirement = Path(scratch, "requirement.txt")
            # pip runs an sdist's setup.py, so it has to check the hash first.
            requirement.write_text(
                f"{project.package}=={project.version} --hash=sha256:{project.release_hash}\n"
            )
            kind = "--only-binary" if project.release == "wheel" else "--no-binary"
            draft = Path(scratch, "download")
            try:
                run(
                    *(sys.executable, "-m", "pip", "download", "--no-deps", "--no-build-isolation"),
                    *(kind, project.package, "-r", requirement, "-d", draft),
                    show=True,
                )
            except Error as error:
                raise Error(
                    f"pip could not fetch the {project.release} of {project.package} "
                    f"{project.version} with the hash in {project.folder / 'upstream.toml'}"
                ) from error
            _publish(draft, folder)
    (path,) = folder.iterdir()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != project.release_hash:
        raise Error(
            f"{path} has SHA-256 {digest}, but {project.folder / 'upstream.toml'} pins "
            f"{project.release_hash}. Delete {folder} to download it again."
        )
    return path


def _unpack_wheel(path: Path, root: Path) -> list[Path]:
    """Unpack the packages of a wheel, and return what in them is not Python source."""
    with zipfile.ZipFile(path) as wheel:
        wheel.extractall(root)
    for metadata in root.glob("*.dist-info"):
        shutil.rmtree(metadata)
    payload = [
        entry
        for entry in root.glob("*/*")
        if entry.suffix != ".py" and not (entry / "__init__.py").exists()
    ]
    for source in root.rglob("*.py"):
        # The Windows wheel has CRLF line ends; upstream's repository does not.
        source.write_bytes(source.read_bytes().replace(b"\r\n", b"\n"))
    return payload


def source(project: Project) -> Git:
    """A repository with the release at the paths of upstream's own, tagged `BASE`.

    Libraries, headers and other payload of a wheel are there but ignored. Do not write to it.
    """
    folder = _cached(project, "source")
    if not folder.exists():
        path = archive(project)
        say(f"{project.name}: unpacking {path.name}")
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            payload = []
            if project.release == "wheel":
                draft = Path(scratch, "source")
                payload = _unpack_wheel(path, draft / project.source_root)
            else:
                with tarfile.open(path) as sdist:
                    sdist.extractall(scratch, filter="data")
                (draft,) = Path(scratch).iterdir()
            git = Git(draft)
            git("init", "--quiet", "--template=", "--initial-branch=main")
            (draft / ".git/info").mkdir()
            (draft / ".git/info/exclude").write_text(
                "".join(f"/{entry.relative_to(draft).as_posix()}\n" for entry in sorted(payload))
            )
            git("add", "--all")
            git("commit", "--quiet", "-m", f"{project.package} {project.version}")
            git("tag", BASE)
            _publish(draft, folder)
    return Git(folder)


def payload(release: Git) -> list[str]:
    """The paths of a release that its repository does not track."""
    return [line[1:] for line in (release.path / ".git/info/exclude").read_text().splitlines()]
