#!/usr/bin/env bash
# Set up the anyshape tool in .venv-build and run `anyshape build` with the given options.
# PYTHON chooses the interpreter.
set -euo pipefail
cd "$(dirname "$0")"
python=${PYTHON:-python3}

if ! cmp -s pyproject.toml .venv-build/pyproject.toml; then
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11, 4))'; then
    echo "build.sh needs Python 3.11.4 or newer. Name one with PYTHON=python3.12 ./build.sh" >&2
    exit 1
  fi
  echo "Setting up the tool in .venv-build" >&2
  "$python" -m venv --clear .venv-build
  .venv-build/bin/python -m pip install --quiet --editable .
  cp pyproject.toml .venv-build/
fi
exec .venv-build/bin/python -m anyshape build "$@"
