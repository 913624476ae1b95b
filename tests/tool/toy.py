"""A made-up upstream called `toy`, and an anyshape checkout that patches it."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

from wheel.wheelfile import WheelFile

from anyshape.__main__ import main
from anyshape.git import Git

ROOT = Path(__file__).parents[2]
HEADER = "# SPDX-License-Identifier: Apache-2.0\n"
CORE = "".join(f"V{i} = {i}\n" for i in range(40))
SETUP = "from setuptools import setup\nsetup(name='toy', version='{}', packages=['toy'])\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def contents(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and not {".git", ".pc"} & set(p.parts))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def wheel_contents(path):
    with zipfile.ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


def make_repository(folder, files):
    write(folder, files)
    git = Git(folder)
    git("init", "--quiet")
    git("add", "--all")
    git("commit", "--quiet", "-m", "Start")
    return git


class Toy:
    def __init__(self, folder, capfd, kind):
        self.folder, self.capfd, self.kind = folder, capfd, kind
        self.root = folder / "my checkout"
        self.patches = self.root / "patches/toy"
        self.work = Git(self.root / "work/toy")
        self.source_root = "python" if kind == "wheel" else ""
        self.package = self.work.path / self.source_root / "toy"
        self.git = make_repository(self.root, {"patches/toy/series": ""})
        self.pin("1.0", CORE)

    def pin(self, version, core, commit="1" * 40, newline="\n"):
        """Publish a release where pip finds it, and pin it."""
        files = {"toy/__init__.py": "", "toy/core.py": core, "toy/old.py": "OLD = 1\n"}
        self.upstream_files = {Path(self.source_root, p).as_posix(): files[p] for p in files}
        if self.kind == "wheel":
            path = self.folder / f"toy-{version}-py3-none-any.whl"
            info = f"toy-{version}.dist-info"
            files["toy/lib/libtoy.so"] = "\0\r\nbinary"
            files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: toy\nVersion: {version}\n"
            files[f"{info}/WHEEL"] = (
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            )
            with WheelFile(path, "w") as wheel:
                for name, text in files.items():
                    wheel.writestr(name, text.replace("\n", newline) if ".py" in name else text)
        else:
            path = self.folder / f"toy-{version}.tar.gz"
            self.upstream_files["setup.py"] = SETUP.format(version)
            write(self.folder / "sdist", self.upstream_files)
            with tarfile.open(path, "w:gz") as sdist:
                sdist.add(self.folder / "sdist", f"toy-{version}")
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()
        (self.patches / "upstream.toml").write_text(
            f'repository = "{(self.folder / "upstream").as_uri()}"\ncommit = "{commit}"\n'
            f'package = "toy"\nversion = "{version}"\nrevision = 3\nrelease = "{self.kind}"\n'
            f'source-root = "{self.source_root}"\nlicence-header = "{HEADER.strip()}"\n'
            f'[sha256]\nany = "{self.digest}"\n'
        )
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},toy-submodule")
        # Tests of the download itself empty the cache; the rest need not wait for pip.
        cached = Path(os.environ["ANYSHAPE_CACHE"], self.digest, "download")
        cached.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, cached)

    def run(self, *arguments, status=0):
        """Run anyshape, and return what it told the user."""
        self.capfd.readouterr()
        actual = main(list(map(str, arguments)))
        output = "".join(self.capfd.readouterr())
        assert actual == status, output
        return output

    def fail(self, *arguments):
        return self.run(*arguments, status=1)

    def change(self, number, value):
        replace(self.package / "core.py", f"V{number} = {number}\n", f"V{number} = {value}\n")

    def commit(self, message):
        self.work("add", "--all")
        self.work("commit", "--quiet", "--allow-empty", "-m", message)

    def commit_patch(self, name, *trailers):
        lines = [f"[Tag] Add {name}", "", "Why.", "", "Upstream-Status: Pending", *trailers]
        self.commit("\n".join([*lines, f"Patch: {name}"]))

    def add_series(self):
        """Three patches, of which the last needs the first."""
        self.run("checkout")
        self.change(5, 500)
        (self.package / "new.py").write_text(HEADER + "NEW = 1\n")
        self.add_test("one", "core.V5 == 500")
        self.commit_patch("fixes/one", "Bug: https://example.invalid/1")
        self.change(30, 3000)
        (self.package / "old.py").unlink()
        self.add_test("two", "core.V30 == 3000")
        self.commit_patch("fixes/two")
        self.change(6, 600)
        self.add_test("three", "core.V5 + core.V6 == 1100")
        self.commit_patch("more/three", "Needs: fixes/one")
        self.run("export")
        return self

    def add_test(self, name, condition):
        text = f"{HEADER}from toy import core\n\n\ndef test_{name}():\n    assert {condition}\n"
        write(self.work.path, {f"tests/test_{name}.py": text})

    def wheel(self, output="dist"):
        (path,) = (self.root / output).glob("*.whl")
        return path

    def script(self, *command):
        """Run a Python module of this repository in the toy checkout."""
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.run(command, env=env, capture_output=True, text=True)
