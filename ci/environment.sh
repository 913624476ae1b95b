# shellcheck shell=bash
# Source this from the repository's root. It makes the pinned environment in .venv, builds the
# wheels, installs them there, and activates it.
unset PYTHONPATH
./build.sh

if ! cat ci/{requirements,constraints}.txt pyproject.toml | cmp -s - .venv/installed; then
  echo "Setting up the pinned environment in .venv" >&2
  "${PYTHON:-python3}" -m venv .venv
  .venv/bin/python -m pip install --quiet --requirement ci/requirements.txt --editable .
  # OpenVINO's one further dependency sends telemetry.
  .venv/bin/python -m pip install --quiet --no-deps openvino==2026.5.1
  cat ci/{requirements,constraints}.txt pyproject.toml > .venv/installed
fi
export PATH="$PWD/.venv/bin:$PATH"
# The version stays the same when a patch changes.
python -m pip install --quiet --no-deps --force-reinstall dist/*.whl
