"""Build the wheels, and the series as ordinary patch files."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from . import commits, release, series, source_build, wheels
from .files import replacing
from .git import Git
from .process import concerning, say
from .project import Project
from .series import Patch


def _write_series(git: Git, count: int, head: str, folder: Path) -> None:
    with replacing(folder) as draft:
        draft.mkdir()
        git("format-patch", *commits.MAIL_OPTIONS, "-o", draft, f"{head}~{count}..{head}")
        names = sorted(path.name for path in draft.iterdir())
        (draft / "series").write_bytes("".join(f"{name}\n" for name in names).encode())


def build(projects: list[Project], output: Path, source: source_build.Options | None) -> None:
    """Build from the release files, or with `source` from the submodules."""
    if source:
        source_build.check_prerequisites(projects, source)
    with ExitStack() as stack:
        applied = []
        # Every series is applied first, so that a bad patch stops the build before it writes.
        for project in projects:
            with concerning(project.name):
                patches = series.load(project.folder)
                origin = source.submodule(project) if source else release.source(project)
                git = stack.enter_context(origin.scratch())
                say(f"{project.name}: applying {len(patches)} patches")
                base = project.commit if source else release.BASE
                head = commits.commit_series(git, patches, base, Patch.message)
                applied.append((project, git, head, len(patches)))
        for project, git, head, count in applied:
            with concerning(project.name), tempfile.TemporaryDirectory() as scratch:
                say(f"{project.name}: building the wheel")
                if source:
                    wheel = source_build.build(project, git, head, Path(scratch), source)
                else:
                    wheel = wheels.from_release(project, git, head, Path(scratch))
                _write_series(git, count, head, output / "series" / project.name)
                say(f"{project.name}: wrote {wheels.publish(wheel, output)}")
