"""Turn patches into commits, and commits back into patches."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .files import read_text
from .git import Git
from .process import Error
from .release import BASE
from .series import Patch, patch_name, split_trailers

MAIL_OPTIONS = ("--no-signature", "--zero-commit", "--no-renames", "--full-index")
"""For `git format-patch`, so that its output does not depend on the version of git."""

_FOLD = re.compile(r"((?:(?:fixup|amend)! )+)(.*)")


def apply(index: Git, patch: Patch) -> None:
    """Apply a patch to a repository's index."""
    if not (diff := patch.full_diff()):
        return
    try:
        index("apply", "--cached", "--whitespace=nowarn", stdin=diff)
    except Error as error:
        hunk = re.search(r"patch failed: (.*):(\d+)", str(error))
        where = (
            f": the hunk at line {hunk[2]} of {hunk[1]} does not match" if hunk else f":\n{error}"
        )
        raise Error(f"{patch.name}.patch does not apply{where}") from error


def _named_message(patch: Patch) -> str:
    return patch.message(f"Patch: {patch.name}")


def commit_series(
    git: Git,
    patches: list[Patch],
    base: str = BASE,
    message: Callable[[Patch], str] = _named_message,
) -> str:
    """Make one commit per patch on `base`, and return the last. No file or branch changes."""
    head = git.word("rev-parse", f"{base}^{{commit}}")
    with git.staging(head) as index:
        for patch in patches:
            apply(index, patch)
            tree = index.word("write-tree")
            head = index.word("commit-tree", "-p", head, tree, stdin=message(patch))
    return head


def base_of(git: Git) -> str:
    """The release under a work tree's commits; while a pin moves, the tag can be elsewhere."""
    return git.word("rev-list", "--max-parents=0", "--first-parent", "HEAD")


def edits(git: Git, before: str, after: str) -> str:
    """The diff between two trees, in the form in which a patch stores it."""
    diff = git("diff-tree", "-p", "--no-renames", before, after)
    if binary := re.search(r"^Binary files .* differ$", diff, re.MULTILINE):
        raise Error(f"a patch holds only text: {binary[0]}")
    if "\r\n" in diff:
        path = re.findall(r"^diff --git a/(.*) b/", diff.partition("\r\n")[0], re.MULTILINE)[-1]
        raise Error(f"{path} has CRLF line ends, which a patch cannot hold; save it with LF")
    return re.sub(r"^index .*\n", "", diff, flags=re.MULTILINE)


@dataclass
class _Commit:
    hash: str
    message: str
    paths: list[str]


def _log(git: Git) -> list[_Commit]:
    log = git(
        *("log", "--reverse", "--name-only", "--no-renames", "-z"),
        *("--format=%x01%H %P%x02%B%x02", f"{base_of(git)}..HEAD"),
    )
    commits = []
    for entry in log.split("\x01")[1:]:
        hashes, message, paths = entry.split("\x02")
        own, *parents = hashes.split()
        if len(parents) != 1:
            raise Error(f"commit {own[:10]} is a merge; a series is a straight line")
        commits.append(_Commit(own, message, [p for p in paths.lstrip("\0\n").split("\0") if p]))
    return commits


def _group(commits: list[_Commit]) -> list[tuple[Patch, _Commit]]:
    """Pair each commit with its patch, which for a fixup is that of an earlier commit."""
    targets: dict[str, Patch] = {}
    pairs = []
    for commit in commits:
        subject, _, body = commit.message.partition("\n")
        if fold := _FOLD.fullmatch(subject):
            patch = targets.get(fold[2].strip().removesuffix(".patch"))
            if patch is None:
                raise Error(f"{subject!r} names no earlier patch, by subject or by topic/name")
            if subject.startswith("amend!"):
                name = "".join(split_trailers(body)[1]["Patch"][-1:]) or patch.name
                amended = Patch.from_message(patch_name(name), body)
                vars(patch).update(vars(amended))
        elif names := split_trailers(commit.message)[1]["Patch"]:
            patch = Patch.from_message(patch_name(names[-1]), commit.message)
        else:
            raise Error(
                f"commit {commit.hash[:10]} ({subject}) needs a `Patch: topic/name` trailer, or a "
                "subject like `fixup! topic/name`"
            )
        if targets.setdefault(patch.name, patch) is not patch:
            raise Error(f"two commits are called {patch.name}; make one `fixup! {patch.name}`")
        targets[patch.subject] = patch
        pairs.append((patch, commit))
    return pairs


def _replay(git: Git, patches: list[Patch], pairs: list[tuple[Patch, _Commit]]) -> str:
    """Give each patch the edits of its commits, and return the tree that they add up to."""
    tree = base_of(git)
    with git.staging(tree) as index:
        for patch in patches:
            own = [commit for owner, commit in pairs if owner is patch and commit.paths]
            for commit in own:
                diff = git("diff-tree", "-p", "--binary", commit.hash, "--", *commit.paths)
                try:
                    index("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=diff)
                except Error as error:
                    raise Error(
                        f"a fixup overlaps the edits of another patch, at {patch.name}:\n{error}\n"
                        f"Resolve it with `git rebase -i --autosquash {BASE}` in {git.path}."
                    ) from error
            if own:
                before, tree = tree, index.word("write-tree")
                patch.diff = edits(git, before, tree)
    return tree


def read_series(git: Git) -> list[Patch]:
    """The series in a work tree, with fixups folded in and new files as they are on disk."""
    stock = set(git.fields("ls-tree", "-r", "--name-only", base_of(git)))
    pairs = _group(_log(git))
    patches = list({patch.name: patch for patch, _ in pairs}.values())
    owners: dict[str, Patch] = {}
    for patch, commit in pairs:
        for path in set(commit.paths) - stock:
            owners.setdefault(path, patch)
        commit.paths = [path for path in commit.paths if path in stock]
    for patch, commit in pairs:
        for path in split_trailers(commit.message)[1]["File"]:
            if path in owners:
                owners[path] = patch

    if stray := [path for path in uncommitted(git) if path not in owners]:
        raise Error(
            f"no patch owns the uncommitted changes in {git.path} to:\n  "
            + "\n  ".join(stray)
            + "\nCommit them with a `Patch: topic/name` trailer, or as `fixup! topic/name`."
        )
    for path, patch in owners.items():
        if (git.path / path).is_file():
            patch.files[path] = read_text(git.path / path)
            if "\0" in patch.files[path]:
                raise Error(f"a patch holds only text, and {git.path / path} is binary")

    tree = _replay(git, patches, pairs)
    if lost := stock.intersection(git.fields("diff-tree", "-r", "--name-only", tree, "HEAD")):
        raise Error(
            f"folding the fixups would change {', '.join(sorted(lost))}. "
            f"Fold them with `git rebase -i --autosquash {BASE}` in {git.path}."
        )
    return patches


def uncommitted(git: Git) -> list[str]:
    status = git.fields("status", "--porcelain", "--no-renames", "--untracked-files=all")
    return [entry[3:] for entry in status]
