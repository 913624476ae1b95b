"""Git, cut off from the user's settings so that the same input gives the same bytes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .process import run

NAME, EMAIL = "anyshape", "anyshape@example.invalid"
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", NAME), ("EMAIL", EMAIL), ("DATE", "2000-01-01T00:00:00Z"))
    },
}


@dataclass(frozen=True)
class Git:
    """A repository. Calling it runs a git command there."""

    path: Path
    env: dict[str, str] = field(default_factory=dict)

    def __call__(self, *arguments: str | Path, stdin: str = "") -> str:
        return run("git", *arguments, cwd=self.path, stdin=stdin, env=_ENVIRONMENT | self.env)

    def word(self, *arguments: str | Path, stdin: str = "") -> str:
        """Run a command that answers with one value, such as a hash."""
        return self(*arguments, stdin=stdin).strip()

    def fields(self, command: str, *arguments: str | Path) -> list[str]:
        """Run a command that lists paths, which may hold any character."""
        return self(command, "-z", *arguments).split("\0")[:-1]

    def write_tree(self, revision: str, folder: Path) -> None:
        """Write the files of `revision` to a folder."""
        with self.staging(revision) as index:
            folder.mkdir(parents=True, exist_ok=True)
            index("--work-tree", folder, "checkout-index", "--all", "--force")

    @contextmanager
    def scratch(self) -> Iterator["Git"]:
        """Give a throwaway bare clone, which may be written to."""
        with tempfile.TemporaryDirectory() as folder:
            self("clone", "--quiet", "--bare", "--shared", "--template=", ".", folder)
            yield Git(Path(folder))

    @contextmanager
    def staging(self, revision: str) -> Iterator["Git"]:
        """Give this repository with a throwaway index that holds `revision`."""
        with tempfile.TemporaryDirectory() as folder:
            git = Git(self.path, self.env | {"GIT_INDEX_FILE": str(Path(folder, "index"))})
            git("read-tree", revision)
            yield git
