#!/usr/bin/env bash
# Usage: package.sh BUILD_FOLDER
# Makes the Debian package, and mines from its files. They are unpacked, not installed: a test leaves the system alone.
source "$(dirname "$0")/checks.sh"

if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "skipped: needs dpkg-dev"
  exit 77
fi
cpack --config "$1/CPackConfig.cmake" -B "$scratch"
depends=$(dpkg-deb --field quarry-miner_*_amd64.deb Depends)
for library in libc6 libfmt libssl libuv; do expect "$depends" "$library"; done
[[ $depends != *@(cuda|nvidia|vulkan)* ]]

dpkg-deb --extract quarry-miner_*_amd64.deb root
check_prefix "$scratch/root/usr"
