"""The real series, built in every way that a user can. These use the committed state."""

import filecmp
import os
import shutil
import subprocess
import sys

import pytest

from anyshape import project, release
from anyshape.git import Git

from .toy import ROOT, wheel_contents

pytestmark = pytest.mark.slow
PROJECTS = project.load_all(ROOT / "patches", [])


def run(*command, cwd, **variables):
    subprocess.run(command, cwd=cwd, env=os.environ | {"PYTHONPATH": ""} | variables, check=True)


def clone(folder, *options):
    Git(ROOT)("clone", "--quiet", *options, ".", folder)
    return folder


def assert_same_wheels(first, second):
    names = [path.name for path in first.glob("*.whl")]
    assert len(names) == len(PROJECTS)
    assert filecmp.cmpfiles(first, second, names, shallow=False)[0] == names


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    checkout = clone(tmp_path_factory.mktemp("plain"))
    run("./build.sh", cwd=checkout, PYTHON=sys.executable)
    return checkout / "dist"


def test_a_checkout_with_crlf_and_spaces_builds_the_same_bytes(dist, tmp_path):
    checkout = clone(tmp_path / "my checkout", "--config", "core.autocrlf=true")
    assert b"\r\n" in (checkout / "patches/tvm/series").read_bytes()
    run("./build.sh", cwd=checkout, PYTHON=sys.executable)
    assert_same_wheels(dist, checkout / "dist")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_tool_builds_the_same_bytes(dist, tmp_path, origin):
    folder = tmp_path / "some where"
    run(sys.executable, "-m", "venv", folder / "venv", cwd=tmp_path)
    pip = (folder / "venv/bin/python", "-m", "pip")
    requirement = f"git+{dist.parent.as_uri()}"
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", dist.parent, cwd=folder)
        (requirement,) = folder.glob("anyshape-*.whl")
    run(*pip, "install", requirement, cwd=folder)
    run(folder / "venv/bin/anyshape", "build", cwd=folder)
    assert_same_wheels(dist, folder / "dist")


@pytest.mark.parametrize("each", PROJECTS, ids=lambda each: each.name)
@pytest.mark.parametrize("tool", ["git", "quilt"])
def test_the_series_gives_the_wheels_python_files(dist, tmp_path, each, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    release.source(each)("clone", "--quiet", ".", tmp_path)
    folder = dist / "series" / each.name
    if tool == "git":
        Git(tmp_path)("am", *sorted(folder.glob("*.patch")))
    else:
        run("quilt", "--quiltrc=-", "push", "-aq", cwd=tmp_path, QUILT_PATCHES=str(folder))
    (wheel,) = dist.glob(f"{each.package.replace('-', '_')}-*.whl")
    root = tmp_path / each.source_root
    payload = tuple(
        path.removeprefix(f"{each.source_root}/") + "/"
        for path in release.payload(release.source(each))
    )
    applied = {
        p.relative_to(root).as_posix(): p.read_bytes() for p in root.glob(f"{each.name}/**/*.py")
    }
    packed = {
        name: data
        for name, data in wheel_contents(wheel).items()
        if name.startswith(f"{each.name}/")
        and name.endswith(".py")
        and not name.startswith(payload)
    }
    # tf2onnx's setup.py writes this file.
    generated = {"tf2onnx/version.py": b""}
    assert applied | generated == packed | generated
