name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Everything: the lints, and all three tiers of tests.
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        # The older Ubuntu sets the oldest glibc on which the programs start.
        os: [ubuntu-22.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install maturin==1.17.0
      - run: cargo test --locked --lib
      - run: rustup component add llvm-tools
      - run: python tools/release.py --wheel --pgo
      - if: runner.os == 'Linux'
        run: tests/release/run
      - if: runner.os == 'macOS'
        run: python tests/release/release_test.py
      - if: runner.os == 'Windows'
        shell: cmd
        run: |
          for /f "usebackq delims=" %%i in (`vswhere -latest -property installationPath`) do call "%%i\VC\Auxiliary\Build\vcvars64.bat"
          set CC=cl
          python tests\release\release_test.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*
          if-no-files-found: error

  # A tag makes a draft release, which a maintainer then publishes.
  release:
    if: github.ref_type == 'tag'
    needs: [check, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version
        run: ls dist/spvmin-"${GITHUB_REF_NAME#v}"-*.whl
      - run: sha256sum -- * >../SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
