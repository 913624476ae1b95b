#!/usr/bin/env bash
# Run one of the checks that are too long for every commit.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ ! ${1:-} =~ ^(slow|suites|patches|ir)$ ]]; then
  echo "usage: ci/long.sh slow | suites [--host] | patches [PATCH...] | ir" >&2
  exit 2
fi
source ci/environment.sh

case $1 in
  slow) pytest -m slow tests ;;
  suites)
    for suite in onnx_conformance tensorflow_graphs; do
      python -m "tests.suites.$suite" --jobs 2 "${@:2}"
      python -m "tests.suites.$suite" --jobs 2 --symbolic "${@:2}"
    done
    ;;
  patches) python -m ci.patch_tests "${@:2}" ;;
  ir) python -m tests.suites.compare_ir --jobs 2 ;;
esac
