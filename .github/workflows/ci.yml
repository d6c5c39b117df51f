name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests install Debian's packages of Redis, twemproxy and Chromium.
    container:
      image: rust:1.95-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      # They take Redis 8 and Valkey from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Complete the toolchain
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends python3-dev python3-venv
          rustup component add clippy rustfmt
          rustup target add wasm32-unknown-unknown
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
