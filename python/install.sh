#!/usr/bin/env bash
# Builds the wheel and installs it for the first `python` on PATH, which must have maturin.
set -euo pipefail
cd "$(dirname "$0")/.."

wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT
maturin build --quiet --release --locked --interpreter python --out "$wheels"
python -m pip install --quiet --disable-pip-version-check --force-reinstall --no-index "$wheels"/*.whl
