#!/usr/bin/env bash
# Usage: prefix.sh BUILD_FOLDER
# Installs, moves the result, and builds the example host against it with pkg-config and with CMake.
source "$(dirname "$0")/checks.sh"

cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix=$scratch/moved
mv first "$prefix"
check_prefix "$prefix"

# check_host COMMAND...: it prints a seal that the chain would take.
check_host() {
  local output answer
  output=$("$@")
  read -ra answer <<<"$output"
  "$prefix/bin/quarry" verify "${answer[@]}"
}

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
expect "$("$prefix/bin/quarry" --version)" "$(pkg-config --modversion quarry)"
read -ra flags < <(pkg-config --cflags quarry)
cc -std=c99 -Wall -Wextra -Werror "${flags[@]}" "$prefix/share/quarry/examples/host.c" -o host
cc -std=c99 -pedantic-errors "${flags[@]}" -fsyntax-only -x c - <<<'#include <quarry.h>'
check_host ./host "$(pkg-config --variable=plugin quarry)"

cmake -S "$here/consumer" -B consumer -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build consumer
check_host consumer/opening_host "$prefix/lib/libquarry.so"
check_host consumer/linked_host
