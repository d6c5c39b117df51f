#!/bin/sh
# Builds the C library, and installs it with its header and its pkg-config and CMake files.
set -eu

usage="usage: $0 [--dev] PREFIX

Installs PREFIX/include/shardroute.h, PREFIX/lib/libshardroute.{so,a}, and files for pkg-config and CMake.
Needs cargo. Builds in CARGO_TARGET_DIR, if that is set.
--dev uses cargo's dev profile, which builds sooner and runs far slower."

profile=release folder=release
if [ "${1-}" = --dev ]; then profile=dev folder=debug && shift; fi

case $#:${1-} in
1:-h | 1:--help) echo "$usage" && exit ;;
1:[!-]*) prefix=$1 ;;
*) echo "$usage" >&2 && exit 2 ;;
esac

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
target=${CARGO_TARGET_DIR:-$here/../../target}
built=$target/${CARGO_BUILD_TARGET-}/$folder
version=$(sed -n 's/^#define SHARDROUTE_VERSION "\(.*\)"/\1/p' "$here/include/shardroute.h")
major=${version%%.*}

if [ "$(uname -s)" = Darwin ]; then
    suffix=dylib soname=libshardroute.$major.dylib naming=-install_name,@rpath/$soname
else
    suffix=so soname=libshardroute.so.$major naming=-soname,$soname
fi

# Before the build, so that a prefix that cannot be written fails at once.
mkdir -p "$prefix/include" "$prefix/lib/pkgconfig" "$prefix/lib/cmake/shardroute"

cargo rustc --locked --profile $profile --manifest-path "$here/Cargo.toml" --target-dir "$target" \
    -- -C "link-arg=-Wl,$naming"

install -m 644 "$here/include/shardroute.h" "$prefix/include/shardroute.h"
install -m 644 "$built/libshardroute_c.a" "$prefix/lib/libshardroute.a"
install -m 755 "$built/libshardroute_c.$suffix" "$prefix/lib/$soname"
ln -sf "$soname" "$prefix/lib/libshardroute.$suffix"

for file in pkgconfig/shardroute.pc cmake/shardroute/shardrouteConfig.cmake cmake/shardroute/shardrouteConfigVersion.cmake; do
    sed "s/@VERSION@/$version/; s/@MAJOR@/$major/; s/@SONAME@/$soname/" "$here/packaging/${file##*/}.in" >"$prefix/lib/$file"
    chmod 644 "$prefix/lib/$file"
done

printf 'Installed shardroute %s in %s\n' "$version" "$prefix"
