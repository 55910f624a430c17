# Runs the README's two commands on a fresh machine. `.ci/run` has the full set of checks.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, ubuntu-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install
        run: ./install.sh
      - name: Check the installation
        run: ~/.local/bin/archive status
      - name: Run the tests
        run: tests/run -ra
