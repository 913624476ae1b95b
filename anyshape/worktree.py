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
from .series import Patch, Snapshot

_LITTER = ["__pycache__/", ".hypothesis/", ".*_cache/", ".DS_Store"]


@dataclass
class _Synced:
    """What the work tree and `patches/` held when they last agreed."""

    head: str
    snapshot: Snapshot

    @classmethod
    def load(cls, git: Git) -> "_Synced":
        path = git.path / ".git/anyshape.json"
        if not path.exists():
            raise Error(f"{git.path} was not made by `anyshape checkout`; move it away")
        for state in ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "MERGE_HEAD"):
            if (git.path / ".git" / state).exists():
                raise Error(f"finish or abort the rebase or merge in {git.path} first")
        saved = json.loads(read_text(path))
        return cls(saved["head"], saved["snapshot"])

    def save(self, git: Git) -> None:
        write_text(git.path / ".git/anyshape.json", json.dumps(asdict(self)))


def _fetch(git: Git, source: Git) -> str:
    git("fetch", "--quiet", "--no-tags", source.path, release.BASE)
    return git.word("rev-parse", "FETCH_HEAD")


def _attach(git: Git, source: Git, base: str) -> None:
    """Tag a release as the base, and link its libraries into the work tree."""
    git("tag", "--force", release.BASE, base)
    payload = release.payload(source)
    ignored = _LITTER + [f"/{path}" for path in payload]
    write_text(git.path / ".git/info/exclude", "".join(f"{line}\n" for line in ignored))
    for path in payload:
        link = git.path / path
        if link.resolve() != (source.path / path).resolve():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(source.path / path)


def _edited(git: Git, synced: _Synced) -> bool:
    return bool(commits.uncommitted(git)) or git.word("rev-parse", "HEAD") != synced.head


def _exported(git: Git) -> _Synced:
    synced = _Synced.load(git)
    if _edited(git, synced):
        raise Error(
            f"{git.path} has edits that were not exported. "
            "Run `anyshape export`, or delete the folder to discard them."
        )
    return synced


def checkout(project: Project, folder: Path) -> None:
    """Make or refresh a work tree, touching only the files that change."""
    if not folder.exists():
        with replacing(folder) as draft:
            draft.mkdir()
            Git(draft)("init", "--quiet", "--initial-branch=series")
            _update(Git(draft), project, None)
    else:
        _update(Git(folder), project, _exported(Git(folder)))


def _update(git: Git, project: Project, synced: _Synced | None) -> None:
    snapshot = series.read_snapshot(project.folder)
    source = release.source(project)
    base = _fetch(git, source)
    if synced and synced.snapshot == snapshot and commits.base_of(git) == base:
        _attach(git, source, base)
        return
    patches = series.parse(snapshot)
    head = commits.commit_series(git, patches, base)
    git("checkout", "--quiet", "-B", "series", head)
    _attach(git, source, base)
    _Synced(head, snapshot).save(git)
    say(f"{project.name}: checked out {len(patches)} patches")


def rebase(project: Project, folder: Path) -> None:
    """Move a work tree's commits to the release that is pinned now."""
    git = Git(folder)
    if not folder.exists() or _exported(git).snapshot != series.read_snapshot(project.folder):
        raise Error("run `anyshape checkout` with the old pin first")
    source = release.source(project)
    base = _fetch(git, source)
    _attach(git, source, base)
    try:
        git("rebase", "--quiet", "--empty=drop", "--onto", base, commits.base_of(git))
    except Error as error:
        conflicts = git.fields("diff", "--name-only", "--diff-filter=U")
        if not conflicts:
            raise
        subject = git.word("log", "-1", "--format=%s", "REBASE_HEAD")
        raise Error(
            f"{subject!r} conflicts in {', '.join(conflicts)}. In {folder}, resolve it and run "
            "`git rebase --continue`, or `git rebase --skip` if upstream has taken the patch. "
            "Then run `anyshape export`. `git rebase --abort` takes you back."
        ) from error
    export(project, folder)


def _forget_dropped(patches: list[Patch], before: list[Patch]) -> None:
    """Where a patch has left the series, let those that needed it need what it needed."""
    kept = {patch.name for patch in patches}
    for dropped in reversed([patch for patch in before if patch.name not in kept]):
        say(f"{dropped.name} has left the series")
        for patch in patches:
            if dropped.name in patch.needs:
                patch.needs.remove(dropped.name)
                patch.needs += [name for name in dropped.needs if name not in patch.needs]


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
    before = series.parse(synced.snapshot)
    _forget_dropped(patches, before)
    exported = series.render(patches)
    stored = series.read_snapshot(project.folder)
    # A file that no patch in the series claims was never in the work tree.
    claimed = series.render(before)
    if exported["series"] == claimed["series"]:
        exported["series"] = synced.snapshot["series"]
    changes = {}
    for name in sorted({*claimed, *exported}):
        text = _merge(name, synced.snapshot.get(name), exported.get(name), stored.get(name))
        if text != stored.get(name):
            changes[name] = text
    if not changes and not _edited(git, synced):
        return
    head = commits.commit_series(git, patches, commits.base_of(git))
    for name, text in changes.items():
        if text is None:
            (project.folder / name).unlink()
        else:
            write_text(project.folder / name, text)
    git("reset", "--quiet", head)
    _Synced(head, exported).save(git)
    say(f"{project.name}: exported {len(patches)} patches, {len(changes)} files changed")
