name: Weekly
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  source-build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: git submodule update --init --checkout --recursive
      - run: ./build.sh --from-source --llvm-config llvm-config-18
  long:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        check: [slow, suites, suites --host, patches, ir]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: ci/long.sh ${{ matrix.check }}
  upstream:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: python -m ci.upstream_report | tee -a "$GITHUB_STEP_SUMMARY"
