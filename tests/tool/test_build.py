import os
import shutil
import signal
import subprocess

import pytest

from anyshape import wheels

from .toy import HEADER, contents, make_repository, replace, wheel_contents, write


def python_files(files, root=""):
    prefix = f"{root}/" if root else ""
    return {
        name.removeprefix(prefix): data
        for name, data in files.items()
        if name.startswith(f"{prefix}toy/") and name.endswith(".py")
    }


def test_the_wheel_is_patched_and_equals_the_series_under_git_am(either_toy):
    toy = either_toy
    toy.run("build")
    assert toy.wheel().name == "toy-1.0+anyshape.3-py3-none-any.whl"
    files = wheel_contents(toy.wheel())
    assert b"V5 = 500\nV6 = 600\n" in files["toy/core.py"]
    assert files["toy/new.py"] == f"{HEADER}NEW = 1\n".encode()
    assert "toy/old.py" not in files and not any("test_" in name for name in files)
    assert b"Version: 1.0+anyshape.3" in files["toy-1.0+anyshape.3.dist-info/METADATA"]

    git = make_repository(toy.folder / "upstream", toy.upstream_files)
    git("am", "--keep-non-patch", *sorted(toy.root.glob("dist/series/toy/*.patch")))
    assert python_files(contents(git.path), toy.source_root) == python_files(files)
    assert git.word("log", "-1", "--format=%s") == "[Tag] Add more/three"


@pytest.mark.skipif(not shutil.which("quilt"), reason="quilt is not installed")
def test_the_wheel_equals_the_series_under_quilt(toy):
    toy.run("build")
    tree = toy.folder / "upstream"
    write(tree, toy.upstream_files)
    env = os.environ | {"QUILT_PATCHES": str(toy.root / "dist/series/toy")}
    subprocess.run(["quilt", "--quiltrc=-", "push", "-a"], cwd=tree, env=env, check=True)
    assert python_files(contents(tree), "python") == python_files(wheel_contents(toy.wheel()))


def test_the_bytes_do_not_depend_on_time_umask_or_line_ends(either_toy, monkeypatch):
    toy = either_toy
    toy.run("build", "--output", "first")
    for name, data in contents(toy.patches).items():
        (toy.patches / name).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    with (toy.patches / "series").open("a") as file:
        file.write("\n  # a comment\n")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    umask = os.umask(0o077)
    try:
        toy.run("build", "--output", "second one")
    finally:
        os.umask(umask)
    assert contents(toy.root / "first") == contents(toy.root / "second one")


def test_a_new_revision_replaces_the_old_wheel(toy):
    toy.run("build")
    replace(toy.patches / "upstream.toml", "revision = 3", "revision = 4")
    toy.run("build")
    assert "+anyshape.4" in toy.wheel().name


@pytest.fixture
def local_index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)


def test_the_release_is_fetched_through_pip(either_toy, local_index):
    shutil.rmtree(either_toy.folder / "the cache")
    assert "downloading toy 1.0" in either_toy.run("checkout")
    assert "downloading" not in either_toy.run("checkout")


def test_a_wrong_hash_stops_the_build(toy, local_index):
    replace(toy.patches / "upstream.toml", toy.digest, "0" * 64)
    output = toy.fail("build")
    assert "toy-1.0-py3-none-any.whl" in output and "upstream.toml" in output
    assert not (toy.root / "dist").exists()


def test_a_damaged_cache_stops_the_build(toy):
    (cached,) = toy.folder.glob("the cache/*/download/*")
    cached.write_bytes(cached.read_bytes() + b"\0")
    assert f"{cached} has SHA-256" in toy.fail("build")


def test_a_platform_without_a_wheel_stops_the_build(toy):
    replace(toy.patches / "upstream.toml", "any =", "plan9-mips =")
    output = toy.fail("build")
    assert "upstream.toml pins no toy release" in output and "--from-source" in output


def test_a_patch_that_does_not_apply_is_named_with_its_hunk(toy):
    replace(toy.patches / "fixes/two.patch", " V29 = 29", " V29 = 0")
    output = toy.fail("build")
    assert "fixes/two.patch does not apply: the hunk at line 28 of python/toy/core.py" in output
    assert not (toy.root / "dist").exists()


def test_an_interrupted_build_keeps_the_last_wheel(toy, monkeypatch):
    toy.run("build")
    before = contents(toy.root / "dist")

    def copy_half(source, target):
        target.write_bytes(b"half")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(wheels.shutil, "copyfile", copy_half)
    toy.run("build", status=130)
    assert contents(toy.root / "dist") == before
