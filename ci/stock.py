"""Run Python on the stock releases, whatever is installed."""

import os
from pathlib import Path

from anyshape import project, release


def environment() -> dict[str, str]:
    """This process's environment, with the unpatched packages first on the path."""
    projects = project.load_all(Path("patches").absolute(), [])
    folders = [str(release.source(each).path / each.source_root) for each in projects]
    # The cache is shared with the build, which must not find bytecode in it.
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders), "PYTHONDONTWRITEBYTECODE": "1"}
