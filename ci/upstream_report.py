"""Print which patches still apply to each upstream's default branch, as a Markdown table."""

import tempfile
from pathlib import Path

from anyshape import commits, project, series
from anyshape.git import Git
from anyshape.process import Error, run


def report(each: project.Project) -> str:
    patches = series.load(each.folder)
    with tempfile.TemporaryDirectory() as folder:
        # Plain git, as the user's settings may name a proxy.
        run("git", "clone", "--quiet", "--bare", "--depth=1", "--", each.repository, folder)
        git = Git(Path(folder))
        lines = [f"## {each.name} at {git.word('rev-parse', 'HEAD')}", ""]
        lines += ["| Patch | With the patches it needs |", "|---|---|"]
        for patch in patches:
            try:
                commits.commit_series(git, series.with_needs(patches, patch.name), "HEAD")
                outcome = "applies"
            except Error as error:
                outcome = " ".join(str(error).split())
            lines.append(f"| {patch.name} | {outcome} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for each in project.load_all(Path("patches"), []):
        print(report(each))
