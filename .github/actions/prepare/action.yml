name: Prepare
description: Install Python, and the programs that optional tests use.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install --yes quilt llvm-18-dev qemu-user gcc-aarch64-linux-gnu \
          libc6-dev-arm64-cross
        # PyPI's torch brings several GB of CUDA libraries.
        echo PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu >> "$GITHUB_ENV"
