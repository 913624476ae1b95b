#!/usr/bin/env bash
# Build the wheels, install them in a pinned environment, then lint and test.
# Arguments go to pytest in place of the whole run: `ci/test.sh tests/reports`, `ci/test.sh -m slow`.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/environment.sh
export TF_CPP_MIN_LOG_LEVEL=3

if (($#)); then
  exec pytest "$@"
fi

failed=()
step() {
  echo "== $*"
  "$@" || failed+=("$*")
}
step ci/lint.sh
step pytest --quiet --numprocesses auto -m "not slow and not keras2" tests
step env TF_USE_LEGACY_KERAS=1 pytest --quiet -m "keras2 and not slow" tests
step python -m ci.patch_tests --installed
if ((${#failed[@]})); then
  printf 'FAILED: %s\n' "${failed[@]}" >&2
  exit 1
fi
