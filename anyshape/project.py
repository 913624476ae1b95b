"""The patched projects and their pins."""

import platform
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_origin, get_type_hints

from .process import Error


@dataclass(frozen=True)
class Project:
    """A folder of `patches/`, with the values of its `upstream.toml`."""

    folder: Path
    repository: str
    commit: str
    package: str
    version: str
    revision: int
    release: str
    sha256: dict[str, str]
    source_root: str = ""
    subject: str = ".+"
    licence_header: str = ""
    smoke_requires: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def submodule(self) -> str:
        return f"{self.name}-submodule"

    @property
    def local_version(self) -> str:
        return f"anyshape.{self.revision}"

    @property
    def release_hash(self) -> str:
        """The SHA-256 of the release file for this machine."""
        machine = f"{platform.system()}-{platform.machine()}".lower()
        if digest := self.sha256.get(machine, self.sha256.get("any")):
            return digest
        raise Error(
            f"{self.folder / 'upstream.toml'} pins no {self.package} release for {machine}, only "
            f"for {', '.join(self.sha256)}. Use `anyshape build --from-source`."
        )


def load(folder: Path) -> Project:
    path = folder / "upstream.toml"
    try:
        pins = tomllib.loads(path.read_text("utf-8-sig"))
        project = Project(folder, **{key.replace("-", "_"): pins[key] for key in pins})
    except (ValueError, TypeError) as error:
        raise Error(f"{path}: {error}") from error
    for key, kind in get_type_hints(Project).items():
        if not isinstance(getattr(project, key), get_origin(kind) or kind):
            raise Error(f"{path}: {key.replace('_', '-')} must be of type {kind.__name__}")
    hashes = [(project.commit, 40), *((digest, 64) for digest in project.sha256.values())]
    for digest, length in hashes:
        if not re.fullmatch(f"[0-9a-f]{{{length}}}", str(digest)):
            raise Error(f"{path}: {digest!r} is not {length} lower-case hexadecimal digits")
    if project.release not in ("wheel", "sdist"):
        raise Error(f'{path}: release must be "wheel" or "sdist"')
    return project


def find_checkout() -> Path | None:
    """The anyshape checkout around the current folder, if there is one."""
    here = Path.cwd()
    return next((p for p in (here, *here.parents) if any(p.glob("patches/*/upstream.toml"))), None)


def load_all(patches: Path, names: list[str]) -> list[Project]:
    """The projects called `names`, or all of them."""
    known = sorted(path.parent.name for path in patches.glob("*/upstream.toml"))
    if not known:
        raise Error(f"{patches} holds no project; run this in an anyshape checkout")
    if unknown := sorted(set(names) - set(known)):
        raise Error(f"no project called {', '.join(unknown)}; choose from {', '.join(known)}")
    return [load(patches / name) for name in dict.fromkeys(names or known)]
