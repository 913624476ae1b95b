"""Find what is wrong with a series."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import commits, release, series
from .git import Git
from .process import Error, run, say
from .project import Project
from .series import Patch, Snapshot

LARGE_PATCH = 800


def _gitlink(project: Project, root: Path) -> Iterator[str]:
    entry = run("git", "ls-files", "--stage", project.submodule, cwd=root).split()
    if entry[:2] != ["160000", project.commit]:
        yield (
            f"the gitlink {project.submodule} differs from upstream.toml. Run `git update-index "
            f"--add --cacheinfo 160000,{project.commit},{project.submodule}`."
        )


def _leftovers(snapshot: Snapshot, patches: list[Patch]) -> Iterator[str]:
    for name in sorted(snapshot.keys() - series.render(patches).keys()):
        yield f"{name} " + ("has no owner" if name.startswith("files/") else "is not in the series")


def _conventions(project: Project, patch: Patch) -> Iterator[str]:
    if not re.fullmatch(project.subject, patch.subject):
        yield f"the subject does not match {project.subject}"
    if not patch.body:
        yield "the message has no body"
    if not series.STATUS.fullmatch(patch.status):
        yield f"it needs an Upstream-Status trailer that matches {series.STATUS.pattern}"
    for bug in patch.bugs:
        if not re.fullmatch(r"https://\S+", bug):
            yield f"the Bug trailer {bug!r} is not an address"
    if not patch.changed_lines():
        yield "it changes nothing"
    if re.search(r"^new file mode", patch.diff, re.MULTILINE):
        yield "its diff adds a file, which belongs under files/"
    for path, text in patch.files.items():
        if project.licence_header not in "".join(text.split("\n")[:3]):
            yield f"{path} does not start with upstream's licence header"


def _applies_alone(git: Git, patches: list[Patch], patch: Patch) -> Iterator[str]:
    try:
        needed = series.with_needs(patches, patch.name)
        if patch.diff:
            with git.staging(release.BASE) as index:
                for each in needed:
                    commits.apply(index, replace(each, files={}))
    except Error as error:
        yield f"with only what it needs, {error}"


def _stale(git: Git, snapshot: Snapshot, patches: list[Patch]) -> Iterator[str]:
    fresh = []
    with git.staging(release.BASE) as index:
        tree = release.BASE
        for patch in patches:
            commits.apply(index, replace(patch, files={}))
            before, tree = tree, index.word("write-tree")
            fresh.append(replace(patch, diff=commits.edits(git, before, tree)))
        # New files come last, as the build would add them, to find any that upstream has.
        for patch in patches:
            commits.apply(index, replace(patch, diff=""))
    for name, text in series.render(fresh).items():
        if name != "series" and snapshot[name] != text:
            yield f"{name} is stale. Run `anyshape checkout`, then `anyshape export`."


def _warnings(patch: Patch) -> Iterator[str]:
    changes = patch.changed_lines()
    size = sum(len(lines) for path, lines in changes.items() if not series.is_test(path))
    if size > LARGE_PATCH:
        yield f"it changes {size} lines besides tests; aim for under {LARGE_PATCH}"
    if not patch.tests():
        yield "it adds no test"


def _problems(project: Project, root: Path) -> Iterator[str]:
    yield from _gitlink(project, root)
    snapshot = series.read_snapshot(project.folder)
    try:
        patches = series.parse(snapshot)
        yield from _leftovers(snapshot, patches)
        with release.source(project).scratch() as git:
            for patch in patches:
                for warning in _warnings(patch):
                    say(f"{project.name}: warning: {patch.name}: {warning}")
                for problem in (
                    *_conventions(project, patch),
                    *_applies_alone(git, patches, patch),
                ):
                    yield f"{patch.name}: {problem}"
            yield from _stale(git, snapshot, patches)
    except Error as error:
        yield str(error)


def check(projects: list[Project], root: Path) -> None:
    problems = [f"{p.name}: {problem}" for p in projects for problem in _problems(p, root)]
    if problems:
        raise Error("\n".join([f"found {len(problems)} problem(s):", *problems]))
    say(f"{', '.join(project.name for project in projects)}: no problems")
