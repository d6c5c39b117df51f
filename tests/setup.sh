# Installs what a part of the tests needs. Source it from the checkout's root; each step does nothing a second time.
# shellcheck shell=bash

# Runs a command unless it has succeeded since the given file last changed.
once() {
    local stamp=$1 input=$2
    shift 2
    cmp -s "$input" "$stamp" || { "$@" && cp "$input" "$stamp"; }
}

need_python() {
    [[ -x .venv/bin/python ]] || python3 -m venv .venv
    export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH
    once .venv/installed python/requirements-dev.txt \
        python -m pip install --quiet --disable-pip-version-check --requirement python/requirements-dev.txt
}

need_npm() {
    once node_modules/.installed package-lock.json npm ci --ignore-scripts --no-audit --no-fund --silent
}

has_rust_target() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libcore-*.rlib" >/dev/null
}

need_conda_rust() {
    [[ -x .toolchain/bin/rustc ]] || micromamba create --yes --quiet --prefix "$PWD/.toolchain" --file environment.yml
}

# Without micromamba, the JavaScript build asks rustup, or says what to install.
need_wasm_rust() {
    has_rust_target wasm32-unknown-unknown || ! command -v micromamba >/dev/null || need_conda_rust
}

need_go_and_java() {
    need_debian pkg-config
    command -v mvn >/dev/null || need_debian default-jdk-headless maven
    if ! command -v go >/dev/null; then
        [[ -x .servers/go/bin/go ]] ||
            micromamba create --yes --quiet --prefix "$PWD/.servers/go" --override-channels --channel conda-forge 'go-nocgo>=1.26'
        export PATH=$PWD/.servers/go/bin:$PATH CGO_ENABLED=1 CC=cc
    fi
}

# These cannot go inside the checkout, so they are installed only for root, or in CI.
need_debian() {
    local missing=() package sudo=()
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null || [[ $EUID != 0 && -z ${CI:-} ]]; then
        echo "tests/run: not installing the Debian packages ${missing[*]}; tests that need them are skipped, or fail" >&2
        return
    fi
    [[ $EUID == 0 ]] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian's Redis 7, and the newer servers from conda-forge.
need_servers() {
    need_debian redis-server memcached nutcracker openssl
    need_conda_server redis8 'redis-server=8.8'
    need_conda_server valkey9 'valkey-server=9.1'
}

need_conda_server() {
    local prefix=$PWD/.servers/$1
    compgen -G "$prefix/bin/*-server" >/dev/null && return
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" && return
    fi
    echo "tests/run: could not install $2 with micromamba; tests that need it are skipped, or fail in CI" >&2
}
