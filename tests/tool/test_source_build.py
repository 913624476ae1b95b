import shutil

import pytest

from anyshape import project, release
from anyshape.git import Git

from .toy import CORE, ROOT, contents, make_repository, replace, wheel_contents, write

LLVM_CONFIG = next(filter(shutil.which, (f"llvm-config-{n}" for n in range(25, 14, -1))), None)

NATIVE_FILES = {
    "pyproject.toml": """
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"
[project]
name = "toy"
version = "1.0"
[tool.scikit-build]
wheel.packages = ["python/toy"]
wheel.py-api = "py3"
""",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.24)
project(toy CXX)
set(CMAKE_CXX_STANDARD 20)
execute_process(COMMAND ${USE_LLVM} --libfiles OUTPUT_VARIABLE libfiles
                OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${USE_LLVM} --includedir OUTPUT_VARIABLE headers
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(toy SHARED toy.cc)
target_include_directories(toy PRIVATE ${headers} 3rdparty/nested)
target_compile_definitions(toy PRIVATE EXTRA=${EXTRA})
target_link_libraries(toy PRIVATE ${libfiles})
install(TARGETS toy DESTINATION toy/lib)
""",
    "toy.cc": """
#include <llvm-c/Core.h>
#include "nested.h"
extern "C" int answer() { return LLVMGetIntTypeWidth(LLVMInt32Type()) + NESTED + EXTRA; }
""",
}
SMOKE_TEST = """
import ctypes, pathlib, toy.core
library = ctypes.CDLL(str(pathlib.Path(toy.__file__).parent / "lib/libtoy.so"))
assert (library.answer(), toy.core.V5) == (32 + 7 + 3, 500)
print("the smoke test ran")
"""


def add_submodule(toy, files):
    git = make_repository(toy.root / "toy-submodule", files)
    toy.pin("1.0", CORE, commit=git.word("rev-parse", "HEAD"))
    return git


def test_a_python_project_builds_the_same_from_its_submodule(make_toy):
    toy = make_toy("sdist").add_series()
    submodule = add_submodule(toy, toy.upstream_files)
    before = contents(submodule.path)
    toy.run("build", "--from-source", "--output", "source")
    toy.run("build")
    assert contents(toy.root / "source") == contents(toy.root / "dist")
    assert contents(submodule.path) == before


def test_everything_missing_is_named_at_once(toy, monkeypatch):
    monkeypatch.setenv("CXX", "false")
    output = toy.fail("build", "--from-source", "--llvm-config", "no-such-llvm-config")
    assert "toy-submodule is not checked out. Run `git submodule update" in output
    assert "false cannot compile C++20" in output
    assert "no-such-llvm-config cannot be run; 15 or newer" in output


def test_a_wrong_commit_and_an_old_llvm_are_refused(toy):
    make_repository(toy.root / "toy-submodule", toy.upstream_files)
    write(toy.folder, {"llvm-config": "#!/bin/sh\necho 14.0.6\n"})
    (toy.folder / "llvm-config").chmod(0o755)
    output = toy.fail("build", "--from-source", "--llvm-config", toy.folder / "llvm-config")
    assert f"not {'1' * 40}" in output and "is version 14.0" in output


@pytest.mark.slow
@pytest.mark.skipif(not LLVM_CONFIG, reason="needs llvm-config-15 or newer")
def test_a_cmake_project_links_llvm_and_rebuilds_incrementally(toy):
    nested = make_repository(toy.folder / "nested", {"nested.h": "#define NESTED 7\n"})
    upstream = make_repository(toy.folder / "upstream", toy.upstream_files | NATIVE_FILES)
    local = ("-c", "protocol.file.allow=always")
    upstream(*local, "submodule", "add", nested.path, "3rdparty/nested")
    upstream("commit", "-m", "Add a dependency")
    submodule = Git(toy.root / "toy-submodule")
    toy.git("clone", "--depth=1", upstream.path.as_uri(), submodule.path)
    toy.pin("1.0", CORE, commit=submodule.word("rev-parse", "HEAD"))
    write(toy.patches, {"smoke.py": SMOKE_TEST})
    command = ("build", "--from-source", "--llvm-config", LLVM_CONFIG, "-j", "1", "-D", "EXTRA=3")
    assert "3rdparty/nested is missing" in toy.fail(*command)

    submodule(*local, "submodule", "update", "--init")
    output = toy.run(*command)
    assert "Building CXX" in output and "the smoke test ran" in output
    replace(toy.patches / "files/python/toy/new.py", "NEW = 1", "NEW = 2")
    assert "Building CXX" not in toy.run(*command)
    assert b"NEW = 2" in wheel_contents(toy.wheel())["toy/new.py"]
    assert not submodule("status", "--porcelain", "--ignored")

    toy.wheel().unlink()
    assert "smoke.py" in toy.fail(*command, "-D", "EXTRA=4")
    assert not list(toy.root.glob("dist/*.whl"))


@pytest.mark.slow
def test_tf2onnx_builds_the_same_from_its_source(make_toy):
    """The sdist stands in for the submodule, so that this needs no GitHub."""
    toy = make_toy("sdist")
    shutil.copytree(ROOT / "patches/tf2onnx", toy.root / "patches/tf2onnx")
    tf2onnx = project.load(toy.root / "patches/tf2onnx")
    toy.git("clone", release.source(tf2onnx).path, tf2onnx.submodule)
    commit = Git(toy.root / tf2onnx.submodule).word("rev-parse", "HEAD")
    replace(tf2onnx.folder / "upstream.toml", tf2onnx.commit, commit)
    toy.run("build", "tf2onnx", "--from-source", "--output", "source")
    toy.run("build", "tf2onnx")
    assert contents(toy.root / "source") == contents(toy.root / "dist")
    assert b"git_version = 'None'" in wheel_contents(toy.wheel())["tf2onnx/version.py"]
