#!/usr/bin/env bash
# Run the named checks, or all: ruff, mypy, shellcheck, series, docs. The tools must be on PATH.
# `ci/lint.sh fix` formats the code and regenerates the table of patches.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# Upstream's own modules are not checked. Empty, skipped __init__.py files stand in for them.
mypy_on_new_files() (
  rm -rf build/mypy && mkdir -p build/mypy || exit
  for package in patches/tvm/files/python/tvm patches/tf2onnx/files/tf2onnx; do
    [[ ! -d $package ]] || cp -Rp "$package" build/mypy
  done
  cd build/mypy || exit
  find ./* -name '*.py' > ../mypy-files
  find ./* -type d -exec touch {}/__init__.py ';'
  mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache/patches \
    --follow-imports skip @../mypy-files
)

run() {
  case $1 in
    ruff)
      ruff check --quiet --output-format concise
      local checked=$?
      ruff format --quiet --check --output-format concise && return $checked
      ;;
    mypy)
      mypy anyshape benchmarks ci examples patches/*/smoke.py
      local checked=$?
      mypy_on_new_files && return $checked
      ;;
    shellcheck) shellcheck --external-sources build.sh .ci/run ci/*.sh ;;
    series) python -m anyshape check ;;
    docs) python -m ci.patch_table --check ;;
    fix) python -m ci.patch_table && ruff check --quiet --fix-only && ruff format --quiet ;;
    *) echo "ci/lint.sh: no check called $1" >&2 && false ;;
  esac
}

(($#)) || set -- ruff mypy shellcheck series docs
status=0
for name; do
  run "$name" || { echo "lint: $name failed" >&2 && status=1; }
done
exit $status
