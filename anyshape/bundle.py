"""Prepare one patch as a pull request. Nothing is sent."""

import ast
import email.utils
import textwrap
from pathlib import Path

from . import commits, release, series
from .files import replacing
from .git import Git
from .process import Error, encode, run, say
from .project import Project
from .series import Patch


def find(projects: list[Project], wanted: str) -> tuple[Project, list[Patch]]:
    """Look up `topic/name`, `project/topic/name` or a patch's path, and add what it needs."""
    suffix = "/" + Path(wanted).as_posix().removesuffix(".patch").lstrip("/")
    matches = [
        (project, patches, patch.name)
        for project in projects
        for patches in [series.load(project.folder)]
        for patch in patches
        if (path := f"/{project.name}/{patch.name}").endswith(suffix) or suffix.endswith(path)
    ]
    if len(matches) != 1:
        names = ", ".join(f"{project.name}/{name}" for project, _, name in matches)
        raise Error(f"{wanted} could be {names}" if matches else f"no series has a patch {wanted}")
    project, patches, name = matches[0]
    return project, series.with_needs(patches, name)


def _source_of(function: str, module: str) -> str:
    node = next(
        node
        for node in ast.walk(ast.parse(module))
        if isinstance(node, ast.FunctionDef) and node.name == function
    )
    first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    return textwrap.dedent("\n".join(module.split("\n")[first - 1 : node.end_lineno]))


def _description(git: Git, head: str, patches: list[Patch]) -> str:
    *needed, patch = patches
    parts = [f"# {patch.subject}", patch.body, *(f"Bug: {bug}" for bug in patch.bugs)]
    if tests := patch.tests():
        path, (name, *_) = next(iter(tests.items()))
        parts += [
            "## Reproducer",
            f"The first of the new tests, from `{path}`:",
            f"```python\n{_source_of(name, git('show', f'{head}:{path}'))}\n```",
            f"Run them all with `pytest {' '.join(tests)}`.",
        ]
    if needed:
        parts += ["## Depends on", "\n".join(f"- {each.subject}" for each in needed)]
    return "\n\n".join(parts) + "\n"


def _author() -> dict[str, str]:
    """The user's git identity, as they are the one who submits."""
    env = {"GIT_AUTHOR_DATE": email.utils.formatdate()}
    for key in ("name", "email"):
        if value := run("git", "config", "--default", "", f"user.{key}").strip():
            env[f"GIT_AUTHOR_{key.upper()}"] = value
    return env


def bundle(projects: list[Project], wanted: str, output: Path) -> None:
    project, patches = find(projects, wanted)
    folder = output / "bundles" / project.name / patches[-1].name
    with release.source(project).scratch() as git, replacing(folder) as draft:
        # Our trailers mean nothing upstream.
        head = commits.commit_series(Git(git.path, _author()), patches, message=lambda p: p.prose)
        mailbox = git("format-patch", *commits.MAIL_OPTIONS, "--stdout", f"{release.BASE}..{head}")
        draft.mkdir()
        (draft / "patches.mbox").write_bytes(encode(mailbox))
        (draft / "description.md").write_bytes(encode(_description(git, head, patches)))
    say(f"wrote description.md and patches.mbox, with {len(patches)} patch(es), to {folder}")
    say(f"In a clone of {project.repository} at {project.commit}, run:")
    say(f"  git am --keep-non-patch '{folder / 'patches.mbox'}'")
