"""Prove each patch: with only the patches it needs, its tests pass, and without it they fail."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from anyshape import bundle, commits, project, release, series, worktree
from anyshape.git import Git
from anyshape.process import Error
from anyshape.project import Project
from anyshape.series import Patch

# tf2onnx's tests would also convert every model through TFLite and, with Node.js, TensorFlow.js.
ENVIRONMENT = {"TF2ONNX_SKIP_TFLITE_TESTS": "true", "TF2ONNX_SKIP_TFJS_TESTS": "true"}


def _selections(patches: list[Patch]) -> list[list[str]]:
    """Arguments for pytest: new test files whole, and of upstream's only the added tests."""
    new = {path for patch in patches for path in patch.files}
    tests = [item for patch in patches for item in patch.tests().items()]
    whole = sorted({path for path, _ in tests if path in new})
    edited = sorted({path for path, _ in tests if path not in new})
    names = [name for path, added in tests if path not in new for name in added]
    return [whole] * bool(whole) + [[*edited, "-k", " or ".join(names)]] * bool(edited)


def _passes(
    folder: Path, patches: list[Patch], source: Path | None, *options: str, quiet: bool = False
) -> bool:
    """Run the tests that `patches` add, on the packages in `source` or the installed ones."""
    # -P keeps the folder itself, with its copy of the package, off the path.
    command = [sys.executable, "-P", "-m", "pytest", "--quiet", "--override-ini=addopts=", *options]
    path = [str(source)] * bool(source) + os.environ.get("PYTHONPATH", "").split(os.pathsep)
    env = os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, path))}
    runs = [
        subprocess.run([*command, *selection], cwd=folder, env=env, capture_output=quiet)
        for selection in _selections(patches)
    ]
    return not any(run.returncode for run in runs)


def _installed_problem(each: Project, folder: Path) -> str | None:
    worktree.checkout(each, folder)
    if not _passes(folder, series.load(each.folder), None, "--numprocesses=auto"):
        return "tests fail on the installed wheel"
    return None


def _patch_problem(each: Project, folder: Path, patches: list[Patch]) -> str | None:
    patch, git, source = patches[-1], Git(folder), folder / each.source_root
    if not patch.tests():
        return "it adds no test"
    try:
        git("reset", "--quiet", "--hard", commits.commit_series(git, patches, release.BASE))
    except Error as error:
        return str(error)
    if not _passes(folder, [patch], source):
        return "its tests fail with only the patches it needs"
    if code := [path for path in patch.changed_lines() if not series.is_test(path)]:
        git("restore", "--source=HEAD~", "--staged", "--worktree", "--", *code)
        if _passes(folder, [patch], source, "--exitfirst", quiet=True):
            return "its tests pass without it"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patches", nargs="*", metavar="PATCH", help="default: all")
    parser.add_argument(
        "--installed",
        action="store_true",
        help="only run the tests of all patches once, on the installed wheels",
    )
    options = parser.parse_args()
    projects = project.load_all(Path("patches").absolute(), [])
    names = options.patches or [
        f"{each.name}/{patch.name}" for each in projects for patch in series.load(each.folder)
    ]
    problems = {}
    with tempfile.TemporaryDirectory() as scratch:
        if options.installed:
            for each in projects:
                problems[each.name] = _installed_problem(each, Path(scratch, each.name))
        else:
            for name in names:
                print(f"== {name}", flush=True)
                each, patches = bundle.find(projects, name)
                if not (folder := Path(scratch, each.name)).exists():
                    worktree.checkout(each, folder)
                problems[name] = _patch_problem(each, folder, patches)
    for name, problem in problems.items():
        print(f"{name}: {problem or 'ok'}")
    return int(any(problems.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Error as error:
        sys.exit(str(error))
