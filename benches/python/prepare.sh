# Installs the wheel and its peers in the checkout's virtual environment. Source it from the checkout's root.
# shellcheck shell=bash
source tests/setup.sh
{
    need_python
    python -m pip install --quiet --disable-pip-version-check --requirement benches/python/requirements.txt
    python/install.sh
} >&2
