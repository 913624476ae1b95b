"""Keep `work/<project>`, a repository with one commit per patch, in step with `patches/`."""

import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from . import commits, release, series
from .files import read_text, replacing, write_text
from .git import Git
from .process import Error, encode, say
from .project import Project
from .series import Snapshot

_LITTER = ["__pycache__/", ".hypothesis/", ".*_cache/", ".DS_Store"]


@dataclass
class _Synced:
    """What the work tree and `patches/` held when they last agreed."""

    head: str
    release_hash: str
    snapshot: Snapshot

    @classmethod
    def load(cls, git: Git) -> "_Synced":
        path = git.path / ".git/anyshape.json"
        if not path.exists():
            raise Error(f"{git.path} was not made by `anyshape checkout`; move it away")
        for state in ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "MERGE_HEAD"):
            if (git.path / ".git" / state).exists():
                raise Error(f"finish or abort the rebase or merge in {git.path} first")
        return cls(**json.loads(read_text(path)))

    def save(self, git: Git) -> None:
        write_text(git.path / ".git/anyshape.json", json.dumps(asdict(self)))


def fetch_release(git: Git, project: Project) -> None:
    """Point the base tag at the pinned release, and link its libraries into the work tree."""
    source = release.source(project)
    git("fetch", "--quiet", source.path, f"+refs/tags/{release.BASE}:refs/tags/{release.BASE}")
    payload = release.payload(source)
    ignored = _LITTER + [f"/{path}" for path in payload]
    write_text(git.path / ".git/info/exclude", "".join(f"{line}\n" for line in ignored))
    for path in payload:
        link = git.path / path
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(source.path / path)


def checkout(project: Project, folder: Path) -> None:
    """Make or refresh a work tree, touching only the files that change."""
    if not folder.exists():
        with replacing(folder) as draft:
            draft.mkdir()
            Git(draft)("init", "--quiet", "--initial-branch=series")
            _update(Git(draft), project, None)
        return
    git = Git(folder)
    synced = _Synced.load(git)
    if commits.uncommitted(git) or git.word("rev-parse", "HEAD") != synced.head:
        raise Error(
            f"{folder} has edits that were not exported. "
            "Run `anyshape export`, or delete the folder to discard them."
        )
    _update(git, project, synced)


def _update(git: Git, project: Project, synced: _Synced | None) -> None:
    snapshot = series.read_snapshot(project.folder)
    # The links in the work tree dangle if the cache was cleared.
    release.source(project)
    if not synced or synced.release_hash != project.release_hash:
        fetch_release(git, project)
    elif synced.snapshot == snapshot:
        return
    patches = series.parse(snapshot)
    head = commits.commit_series(git, patches)
    git("checkout", "--quiet", "-B", "series", head)
    _Synced(head, project.release_hash, snapshot).save(git)
    say(f"{project.name}: checked out {len(patches)} patches")


def _merge(name: str, base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Combine the work tree's version of a file (ours) with the one in `patches/`."""
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    conflict = Error(
        f"{name} changed both in the work tree and, since the last checkout, in patches/. Nothing "
        "was written. Export on the commit that you checked out from, then merge with git."
    )
    if base is None or ours is None or theirs is None:
        raise conflict
    with tempfile.TemporaryDirectory() as folder:
        for side, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, side).write_bytes(encode(text))
        both_append = name == "series" and ours.startswith(base)
        try:
            return Git(Path(folder))(
                "merge-file", "--stdout", *["--union"] * both_append, "theirs", "base", "ours"
            )
        except Error as error:
            raise conflict from error


def export(project: Project, folder: Path) -> None:
    """Write a work tree's changes to `patches/`, keeping what changed there meanwhile."""
    git = Git(folder)
    synced = _Synced.load(git)
    patches = commits.read_series(git)
    exported = series.render(patches)
    stored = series.read_snapshot(project.folder)
    # A file that no patch in the series claims was never in the work tree.
    claimed = series.render(series.parse(synced.snapshot))
    if exported["series"] == claimed["series"]:
        exported["series"] = synced.snapshot["series"]
    changes = {}
    for name in sorted({*claimed, *exported}):
        text = _merge(name, synced.snapshot.get(name), exported.get(name), stored.get(name))
        if text != stored.get(name):
            changes[name] = text
    if not changes and git.word("rev-parse", "HEAD") == synced.head:
        if not commits.uncommitted(git):
            return
    head = commits.commit_series(git, patches)
    for name, text in changes.items():
        if text is None:
            (project.folder / name).unlink()
        else:
            write_text(project.folder / name, text)
    git("reset", "--quiet", head)
    _Synced(head, synced.release_hash, exported).save(git)
    say(f"{project.name}: exported {len(patches)} patches, {len(changes)} files changed")
