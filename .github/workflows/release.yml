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
  native:
    name: Wheel and CLI for ${{ matrix.target }}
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
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Rust
        run: rustup toolchain install "$RUST" --profile minimal --no-self-update --target "$TARGET"

      # It has a target folder of its own, since on Linux the wheel is built against an older C library.
      - name: Build the CLI
        run: |
          cargo "+$RUST" build --locked --release --package shardroute-cli --target "$TARGET" --target-dir cli-target
          mkdir dist "shardroute-$TARGET"
          cp "cli-target/$TARGET/release/$PROGRAM" LICENSE-* "shardroute-$TARGET"
          # An artifact would lose a bare file's permission to run.
          tar -czf "dist/shardroute-$TARGET.tar.gz" "shardroute-$TARGET"
          rm -r "shardroute-$TARGET"
      - name: Route a key with the CLI
        run: |
          tar -xzf "dist/shardroute-$TARGET.tar.gz"
          "shardroute-$TARGET/$PROGRAM" route "$POOL" "$KEY" | grep -F "$OWNER"

      - name: Build the abi3 wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --locked --release --out dist
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUST }}
          manylinux: "2_28"
      - name: Route a key with the wheel
        run: |
          python -m pip install --no-index dist/*-abi3-*.whl
          python -c 'import sys, shardroute; print(shardroute.Router.load(sys.argv[1]).route(sys.argv[2]).addr)' \
            "$POOL" "$KEY" | grep -F "$OWNER"
          shardroute route "$POOL" "$KEY" | grep -F "$OWNER"

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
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
