"""The command line."""

import argparse
import sys

from . import project, worktree
from .process import Error, say


def main() -> int:
    parser = argparse.ArgumentParser(prog="anyshape")
    parser.add_argument("command", choices=["checkout", "export"])
    parser.add_argument("projects", nargs="*")
    options = parser.parse_args()
    try:
        root = project.find_checkout()
        if root is None:
            raise Error("run this in an anyshape checkout")
        for each in project.load_all(root / "patches", options.projects):
            folder = root / "work" / each.name
            if options.command == "checkout":
                worktree.checkout(each, folder)
            elif folder.exists():
                worktree.export(each, folder)
    except Error as error:
        say(f"anyshape: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
