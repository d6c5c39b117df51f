# Builds what a release ships, routes a key with each piece, and keeps them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST: "1.95"
  POOL: examples/nutcracker.yml
  KEY: foo
  # Where twemproxy sends that key.
  OWNER: redis2:6379

defaults:
  run:
    shell: bash

jobs:
  cli:
    name: CLI for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # Nothing is cross-compiled, so that each build can be run.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc, suffix: .exe }
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: shardroute${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUST" --profile minimal --no-self-update --target "$TARGET"

      - name: Build the CLI
        run: |
          cargo "+$RUST" build --locked --release --package shardroute-cli --target "$TARGET"
          mkdir dist "shardroute-$TARGET"
          cp "target/$TARGET/release/$PROGRAM" LICENSE-* "shardroute-$TARGET"
          # An artifact would lose a bare file's permission to run.
          tar -czf "dist/shardroute-$TARGET.tar.gz" "shardroute-$TARGET"
          rm -r "shardroute-$TARGET"
      - name: Route a key with the CLI
        run: |
          tar -xzf "dist/shardroute-$TARGET.tar.gz"
          "shardroute-$TARGET/$PROGRAM" route "$POOL" "$KEY" | grep -F "$OWNER"

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  wheel:
    name: Wheel for Python ${{ matrix.python }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
        python: ["3.11", "3.12", "3.13", "3.14", "3.14t"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          # On Linux it is built in a container, which has every version of Python.
          args: --locked --release --out dist --interpreter python${{ runner.os == 'Linux' && matrix.python || '' }}
          rust-toolchain: ${{ env.RUST }}
          manylinux: "2_28"
      - name: Route a key with the wheel
        run: |
          python -m pip install --no-index dist/*.whl
          python -c 'import sys, shardroute; print(shardroute.Router.load(sys.argv[1]).route(sys.argv[2]).addr)' \
            "$POOL" "$KEY" | grep -F "$OWNER"
          shardroute route "$POOL" "$KEY" | grep -F "$OWNER"
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.python }}-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install "$RUST" --profile minimal --no-self-update && rustup default "$RUST"
      - name: Build the sdist
        run: pipx run maturin sdist --out dist
      - name: Route a key with it
        run: |
          python -m pip install dist/*.tar.gz
          shardroute route "$POOL" "$KEY" | grep -F "$OWNER"
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  npm:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST" --profile minimal --no-self-update --target wasm32-unknown-unknown
          rustup default "$RUST"
      - name: Build the tarball and the playground
        run: |
          mkdir dist
          npm pack --pack-destination dist
          node playground/build.js
          cp playground/dist/index.html dist/playground.html
      - name: Route a key with the tarball
        working-directory: ${{ runner.temp }}
        run: |
          npm install --prefix . "$GITHUB_WORKSPACE"/dist/*.tgz
          node --print 'require("shardroute").Router.load(process.argv[1]).route(process.argv[2]).addr' \
            "$GITHUB_WORKSPACE/$POOL" "$KEY" | grep -F "$OWNER"
      - uses: actions/upload-artifact@v6
        with:
          name: npm
          path: dist
          if-no-files-found: error
