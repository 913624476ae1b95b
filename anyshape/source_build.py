"""Build a project's patched wheel from its submodule."""

import os
import re
import shlex
import shutil
import sys
import tomllib
import venv
from dataclasses import dataclass
from pathlib import Path

from . import wheels
from .git import Git
from .process import Error, run, say
from .project import Project

_GET_SUBMODULES = "Run `git submodule update --init --checkout --recursive`."


@dataclass(frozen=True)
class Options:
    root: Path
    """The anyshape checkout."""
    llvm_config: str
    jobs: int | None
    defines: list[str]
    """CMake settings, each as NAME=VALUE."""

    def submodule(self, project: Project) -> Git:
        return Git(self.root / project.submodule)


def _is_compiled(project: Project) -> bool:
    # A project is pinned to wheels when it has native code, and otherwise to its sdist.
    return project.release == "wheel"


def _submodule_problem(project: Project, git: Git) -> str | None:
    if not (git.path / ".git").exists():
        return f"{project.submodule} is not checked out. {_GET_SUBMODULES}"
    if (commit := git.word("rev-parse", "HEAD")) != project.commit:
        return f"{project.submodule} is at {commit}, not {project.commit}. {_GET_SUBMODULES}"
    for line in git("submodule", "status", "--recursive").splitlines():
        if not line.startswith(" "):
            path = f"{project.submodule}/{line.split()[1]}"
            return f"{path} is missing or at another commit. {_GET_SUBMODULES}"
    return None


def _version_problem(program: str, minimum: tuple[int, ...], remedy: str) -> str | None:
    wanted = f"{'.'.join(map(str, minimum))} or newer is needed. {remedy}"
    try:
        found = re.search(r"(\d+)\.(\d+)", run(program, "--version"))
    except Error:
        return f"{program} cannot be run; {wanted}"
    if not found or tuple(map(int, found.groups())) < minimum:
        return f"{program} is version {found[0] if found else 'unknown'}; {wanted}"
    return None


def _compiler_problem() -> str | None:
    compiler = os.environ.get("CXX") or "c++"
    program = "#include <concepts>\nstatic_assert(std::integral<int>);\n"
    try:
        run(*shlex.split(compiler), "-std=c++20", "-fsyntax-only", "-x", "c++", "-", stdin=program)
    except Error:
        return (
            f"{compiler} cannot compile C++20. Install a recent GCC or Clang "
            "(`apt install g++`), or name one in CXX."
        )
    return None


def check_prerequisites(projects: list[Project], options: Options) -> None:
    """Name everything that is missing, before any work is done."""
    problems = [_submodule_problem(project, options.submodule(project)) for project in projects]
    if any(map(_is_compiled, projects)):
        get_llvm = "Install LLVM (`apt install llvm-16-dev`) and pass --llvm-config llvm-config-16."
        problems += [
            _version_problem("cmake", (3, 24), "Run `apt install cmake` or `pip install cmake`."),
            _compiler_problem(),
            _version_problem(options.llvm_config, (15,), get_llvm),
        ]
    if any(problems):
        raise Error("\n  ".join(["cannot build from source:", *filter(None, problems)]))


def _environment(folder: Path, requirements: list[str]) -> Path:
    """Make or reuse a virtual environment with `requirements`, and return its Python."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder)
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--quiet", "pip", *requirements, env={"PYTHONPATH": ""})
    return python


def _refresh_copy(git: Git, head: str, submodule: Git, copy: Path) -> None:
    """Bring a copy to `head`. Unchanged files keep their times, so they are not recompiled."""
    copy.mkdir(parents=True, exist_ok=True)
    kept = Git(copy, {"GIT_DIR": str(copy.with_name("git")), "GIT_WORK_TREE": str(copy)})
    kept("init", "--quiet", "--template=")
    git("update-ref", "refs/heads/patched", head)
    kept("fetch", "--quiet", "--no-tags", "--update-shallow", git.path, "patched")
    kept("reset", "--quiet", "--hard", head)
    for entry in git.fields("ls-tree", "-r", head):
        if entry.startswith("160000"):
            nested = entry.partition("\t")[2]
            shutil.copytree(
                submodule.path / nested,
                copy / nested,
                ignore=shutil.ignore_patterns(".git"),
                ignore_dangling_symlinks=True,
                dirs_exist_ok=True,
            )


def _compile(project: Project, git: Git, head: str, scratch: Path, options: Options) -> Path:
    folder = options.root / "build" / f"{project.name}-{project.commit[:12]}"
    copy = folder / "source"
    _refresh_copy(git, head, options.submodule(project), copy)
    # A new isolated environment for each build would make scikit-build-core start afresh.
    requires = tomllib.loads((copy / "pyproject.toml").read_text("utf-8"))["build-system"][
        "requires"
    ]
    python = _environment(folder / "environment", requires)
    defines = [f"USE_LLVM={Path(shutil.which(options.llvm_config) or '').absolute()}"]
    if ccache := shutil.which("ccache"):
        defines += [f"CMAKE_{language}_COMPILER_LAUNCHER={ccache}" for language in ("C", "CXX")]
    # The last value of a name wins, and pip would join repeated ones into a list.
    values = dict(define.split("=", 1) for define in defines + options.defines)
    settings = [f"cmake.define.{name}={value}" for name, value in values.items()]
    settings.append(f"build-dir={folder / 'cmake'}")
    env = {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(options.jobs or os.cpu_count()),
        # The copy has no tags to take a version from.
        "SETUPTOOLS_SCM_PRETEND_VERSION": project.version,
    }
    arguments = ["--verbose", *(f"--config-settings={setting}" for setting in settings)]
    wheel = wheels.pip_wheel(copy, scratch, *arguments, python=python, env=env, show=True)
    return wheels.pack(project, wheels.unpack(wheel, scratch), scratch)


def build(project: Project, git: Git, head: str, scratch: Path, options: Options) -> Path:
    """Build the wheel for the series that ends in `head`, and run the project's smoke test."""
    if _is_compiled(project):
        wheel = _compile(project, git, head, scratch, options)
    else:
        wheel = wheels.from_tree(project, git, head, scratch)
    if (smoke_test := project.folder / "smoke.py").exists():
        say(f"{project.name}: running {smoke_test} on the new wheel")
        python = _environment(scratch / "smoke", [str(wheel), *project.smoke_requires])
        run(python, "-I", smoke_test, show=True)
    return wheel
