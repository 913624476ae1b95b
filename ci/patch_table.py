"""Write docs/patches.md from the series."""

import argparse
import sys
from pathlib import Path

from anyshape import project, series
from anyshape.files import read_text, write_text

PAGE = Path("docs/patches.md")
INTRODUCTION = """\
# The patches

Each patch is one pull request: a message, edits to upstream's files, new files and tests. A name
links to the patch, whose message gives the reasons. The series is tested against the pins only.
See [Changing a patch](changing-a-patch.md) for the statuses and for how to send one upstream.

`python -m ci.patch_table` writes this page from the series.
"""


def _row(folder: str, patch: series.Patch) -> str:
    bugs = "".join(f" ([bug]({bug}))" for bug in patch.bugs)
    cells = [
        f"[{patch.name}](../patches/{folder}/{patch.name}.patch)",
        patch.subject.replace("[", r"\[").replace("|", r"\|") + bugs,
        patch.status,
        ", ".join(patch.needs),
    ]
    return f"| {' | '.join(cells)} |\n"


def page(patches: Path) -> str:
    text = INTRODUCTION
    for each in project.load_all(patches, []):
        text += f"\n## {each.package} {each.version}\n\n"
        text += "| Patch | Subject | Upstream status | Needs |\n|---|---|---|---|\n"
        text += "".join(_row(each.name, patch) for patch in series.load(each.folder))
    return text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if the page is stale")
    if not parser.parse_args().check:
        write_text(PAGE, page(Path("patches")))
    elif read_text(PAGE) != page(Path("patches")):
        sys.exit(f"{PAGE} is stale. Run `python -m ci.patch_table`.")
