#!/usr/bin/env bash
# Clones HEAD from a git URL, and has scripts/devnet build it without the CUDA Toolkit and mine from another folder.
source "$(dirname "$0")/checks.sh"

git -c advice.detachedHead=false clone --quiet --depth=1 "file://$(git -C "$here" rev-parse --show-toplevel)" "a clone"
export QUARRY_CUDA=OFF
# Unoptimised, which halves the time. The folder's options outlast set-up.
(cd "a clone" && cmake --preset release -DCMAKE_CXX_FLAGS_RELEASE= -DQUARRY_CUDA=OFF >/dev/null)
check_mining "a clone/scripts/devnet"
expect "$("a clone/build/bin/quarry" devices 2>&1)" "without the CUDA 13 Toolkit"
[[ -z $(git -C "a clone" status --porcelain) && ! -e "a clone/.toolchain" ]]
