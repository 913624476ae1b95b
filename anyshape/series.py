"""Patches, and how a series of them is stored under `patches/<project>`."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .files import read_text
from .process import Error

Snapshot = dict[str, str]
"""The text of the series, patch and new files of a project, by path within its folder."""

TRAILERS = ("Upstream-Status", "Bug", "Needs", "File", "Patch")
STATUS = re.compile(r"Pending|Needs-RFC|(Submitted|Merged) https://\S+|Inappropriate \S.*")
_TRAILER = re.compile(rf"({'|'.join(TRAILERS)}):[ \t]*(\S.*)", re.IGNORECASE)
_NAME = re.compile(r"(?!files/)[\w-]+/\w[\w.-]*")


def patch_name(text: str) -> str:
    """Turn `topic/name` or `topic/name.patch` into the former."""
    name = text.removesuffix(".patch")
    if not _NAME.fullmatch(name):
        raise Error(f"{text!r} is not a patch name of the form topic/name")
    return name


def split_trailers(message: str) -> tuple[str, dict[str, list[str]]]:
    """Separate a message's prose from our trailers in its closing paragraphs."""
    lines = [line.rstrip() for line in message.strip().split("\n")]
    trailers: dict[str, list[str]] = {key: [] for key in TRAILERS}
    canonical = {key.lower(): key for key in TRAILERS}
    foreign: list[str] = []
    while len(lines) > 1 and re.fullmatch(r"|[\w-]+:.*", lines[-1]):
        line = lines.pop()
        if match := _TRAILER.fullmatch(line):
            trailers[canonical[match[1].lower()]].insert(0, match[2])
        else:
            foreign.insert(0, line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines + foreign)).strip(), trailers


@dataclass
class Patch:
    name: str
    prose: str
    """The subject and body."""
    status: str
    bugs: list[str]
    needs: list[str]
    diff: str = ""
    """The edits to upstream's files."""
    files: dict[str, str] = field(default_factory=dict)
    """The text of the new files, by path."""

    @classmethod
    def from_message(cls, name: str, message: str) -> "Patch":
        prose, trailers = split_trailers(message)
        if cut := re.search(r"^(---( .*)?|diff -.*|Index: .*)$", prose, re.MULTILINE):
            raise Error(f"{name}: `git am` would cut the message at {cut[0]!r}; indent that line")
        needs = [patch_name(n) for line in trailers["Needs"] for n in re.findall(r"[^\s,]+", line)]
        status = "".join(trailers["Upstream-Status"][-1:])
        return cls(name, prose, status, trailers["Bug"], list(dict.fromkeys(needs)))

    @property
    def subject(self) -> str:
        return self.prose.partition("\n")[0]

    @property
    def body(self) -> str:
        return self.prose.partition("\n")[2].strip()

    def message(self, *more_trailers: str) -> str:
        trailers = [
            *([f"Upstream-Status: {self.status}"] if self.status else []),
            *(f"Bug: {bug}" for bug in self.bugs),
            *(f"Needs: {name}" for name in self.needs),
            *(f"File: {path}" for path in sorted(self.files)),
            *more_trailers,
        ]
        return "\n".join([self.prose, "", *trailers]).rstrip() + "\n"

    def changed_lines(self) -> dict[str, list[str]]:
        """The lines that the patch adds and removes, with their sign, by path."""
        changes = {}
        for section in re.split(r"^diff --git a/", self.full_diff(), flags=re.MULTILINE)[1:]:
            lines = section.partition("\n@@")[2].split("\n")
            changes[section.partition(" b/")[0]] = [x for x in lines if x.startswith(("+", "-"))]
        return changes

    def tests(self) -> dict[str, list[str]]:
        """The names of the tests that the patch adds, by path."""
        added = {
            path: re.findall(r"^\+\s*def (test\w*)", "\n".join(lines), re.MULTILINE)
            for path, lines in self.changed_lines().items()
            if is_test(path)
        }
        return {path: names for path, names in added.items() if names}

    def full_diff(self) -> str:
        """The edits with the new files folded in."""
        return self.diff + "".join(_addition(*item) for item in sorted(self.files.items()))


def is_test(path: str) -> bool:
    return path.startswith("tests/")


def _addition(path: str, text: str) -> str:
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n"
    if not text:
        # GNU patch creates an empty file only when it is given this, the empty blob's hash.
        return header + "index 0000000..e69de29\n"
    lines = text.removesuffix("\n").split("\n")
    return (
        f"{header}--- /dev/null\n+++ b/{path}{chr(9) * (' ' in path)}\n@@ -0,0 +1,{len(lines)} @@\n"
        + "".join(f"+{line}\n" for line in lines)
        + ("" if text.endswith("\n") else "\\ No newline at end of file\n")
    )


def read_snapshot(folder: Path) -> Snapshot:
    paths = [folder / "series", *folder.glob("*/*.patch"), *folder.glob("files/**/*")]
    names = {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    return {name: read_text(path) for name, path in names.items() if not _is_litter(name)}


def _is_litter(name: str) -> bool:
    return any(part == "__pycache__" or part.startswith(".") for part in name.split("/"))


def listed(snapshot: Snapshot) -> list[str]:
    """The names in the series file, in order."""
    if "series" not in snapshot:
        raise Error("the series file is missing")
    names = []
    for number, line in enumerate(snapshot["series"].split("\n"), 1):
        if entry := line.partition("#")[0].strip():
            try:
                names.append(patch_name(entry))
            except Error as error:
                raise Error(f"series, line {number}: {error}") from error
    return names


def parse(snapshot: Snapshot) -> list[Patch]:
    patches: dict[str, Patch] = {}
    owners: dict[str, str] = {}
    for name in listed(snapshot):
        if name in patches:
            raise Error(f"the series lists {name}.patch twice")
        if f"{name}.patch" not in snapshot:
            raise Error(f"the series lists {name}.patch, which is missing")
        message, _, diff = snapshot[f"{name}.patch"].partition("\n---\n")
        patch = patches[name] = Patch.from_message(name, message)
        patch.diff = diff
        for path in split_trailers(message)[1]["File"]:
            if f"files/{path}" not in snapshot:
                raise Error(f"{name}.patch owns files/{path}, which is missing")
            if owners.setdefault(path, name) != name:
                raise Error(f"files/{path} is owned by both {owners[path]} and {name}")
            patch.files[path] = snapshot[f"files/{path}"]
    return list(patches.values())


def render(patches: list[Patch]) -> Snapshot:
    snapshot = {"series": "".join(f"{patch.name}.patch\n" for patch in patches)}
    for patch in patches:
        edits = f"---\n{patch.diff}" if patch.diff else ""
        snapshot[f"{patch.name}.patch"] = patch.message() + edits
        snapshot.update((f"files/{path}", text) for path, text in patch.files.items())
    return snapshot


def load(folder: Path) -> list[Patch]:
    return parse(read_snapshot(folder))


def with_needs(patches: list[Patch], name: str) -> list[Patch]:
    """The patch called `name`, after all that it needs directly or not, in series order."""
    wanted, chosen = {name: name}, []
    for patch in reversed(patches):
        if wanted.pop(patch.name, None):
            chosen.append(patch)
            wanted.update(dict.fromkeys(patch.needs, patch.name))
    for missing, needer in wanted.items():
        raise Error(f"{needer} needs {missing}, which is not before it in the series")
    return chosen[::-1]
