"""The command line."""

import argparse
import signal
import sys
from pathlib import Path

from . import build, bundle, check, project, source_build, worktree
from .process import Error, concerning, say

_COMMANDS = {
    "build": "write the patched wheels, and the series as ordinary patch files",
    "checkout": "make or refresh work/PROJECT, a repository with one commit per patch",
    "export": "write work/PROJECT back to patches/",
    "check": "look for faults in the series",
    "bundle": "prepare one patch as a pull request",
    "rebase": "move the series to the release that upstream.toml now pins",
}


def _define(text: str) -> str:
    if "=" not in text[1:]:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return text


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="anyshape", description="Patch TVM and tf2onnx.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == "bundle":
            command.add_argument("patch", help="topic/name, or project/topic/name")
            command.set_defaults(projects=[])
        else:
            command.add_argument("projects", nargs="*", metavar="PROJECT", help="default: all")
        if name in ("build", "bundle"):
            command.add_argument("-o", "--output", type=Path, help="default: dist")
    source = commands.choices["build"].add_argument_group("building from source")
    source.add_argument("--from-source", action="store_true", help="compile the submodules")
    source.add_argument("--llvm-config", metavar="PROGRAM", help="default: llvm-config")
    source.add_argument("-j", "--jobs", type=_jobs, help="default: the number of CPUs")
    source.add_argument(
        "-D", "--define", type=_define, action="append", metavar="NAME=VALUE", help="for CMake"
    )
    options = parser.parse_args(arguments)
    if options.command == "build" and not options.from_source:
        if options.llvm_config or options.jobs or options.define:
            parser.error("--llvm-config, --jobs and --define need --from-source")
    return options


def _run(options: argparse.Namespace) -> None:
    checkout = project.find_checkout()
    portable = options.command == "bundle" or (
        options.command == "build" and not options.from_source
    )
    if not checkout and not portable:
        raise Error("run this in an anyshape checkout")
    root = checkout or Path.cwd()
    # An installed anyshape carries its patches as package data.
    projects = project.load_all((checkout or Path(__file__).parent) / "patches", options.projects)
    if options.command == "check":
        check.check(projects, root)
    elif options.command == "bundle":
        bundle.bundle(projects, options.patch, (options.output or root / "dist").absolute())
    elif options.command == "build":
        llvm_config = options.llvm_config or "llvm-config"
        source = source_build.Options(root, llvm_config, options.jobs, options.define or [])
        output = (options.output or root / "dist").absolute()
        build.build(projects, output, source if options.from_source else None)
    else:
        for each in projects:
            folder = root / "work" / each.name
            with concerning(each.name):
                if options.command == "checkout":
                    worktree.checkout(each, folder)
                elif options.command == "rebase":
                    worktree.rebase(each, folder)
                elif folder.exists():
                    worktree.export(each, folder)
                else:
                    say(f"{each.name}: {folder} does not exist, so there is nothing to export")


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    # Termination unwinds like Ctrl-C, so that partial files are removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(options)
    except (Error, OSError) as error:
        say(f"anyshape: {error}")
        return 1
    except KeyboardInterrupt:
        say("anyshape: interrupted")
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


if __name__ == "__main__":
    sys.exit(main())
