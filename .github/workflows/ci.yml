name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      # Ubuntu keeps bubblewrap from starting, and then only Landlock would be tested.
      - name: Install bubblewrap
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # The demo comes first, so that it meets the system's own tools.
      - run: make demo

      # The tests' scripted models use GNU's options for these. LUMI itself runs none of them.
      - name: Install GNU tools for the tests
        if: runner.os == 'macOS'
        run: |
          brew install coreutils gnu-sed util-linux
          tools="$RUNNER_TEMP/gnu"
          mkdir "$tools"
          for name in sed touch truncate; do
            ln -s "$(brew --prefix)/bin/g$name" "$tools/$name"
          done
          ln -s "$(brew --prefix util-linux)/bin/setsid" "$tools/setsid"
          echo "$tools" >> "$GITHUB_PATH"

      - run: make lint
        if: runner.os == 'Linux'
      - run: make check-extension
      - run: make test

  editor:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/editor
