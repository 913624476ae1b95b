name: Test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: ci/test.sh
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist
