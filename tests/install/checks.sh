# shellcheck shell=bash
# What the install tests share. They run in an empty folder outside the checkout, which is removed afterwards.
set -euo pipefail
shopt -s inherit_errexit

# shellcheck disable=SC2034
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d --tmpdir quarry-install-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace
cd "$scratch"
unset LD_LIBRARY_PATH QUARRY_CONFIG

# expect TEXT PART
expect() {
  [[ $1 == *"$2"* ]] && return
  printf 'expected "%s" in:\n%s\n' "$2" "$1" >&2
  exit 1
}

# check_mining COMMAND...: the command, which is `quarry devnet` or stands for it, mines two blocks and prints only JSON.
check_mining() {
  "$@" --blocks 2 --difficulty 20000 --json >blocks.jsonl
  python3 -c '
import json, sys
assert [line["height"] for line in map(json.loads, sys.stdin) if line["event"] == "block"] == [1, 2]' <blocks.jsonl
}

# check_prefix PREFIX: all is there, and the command mines with the plugin beside it.
check_prefix() {
  local example
  ls "$1"/{include/quarry.h,lib/pkgconfig/quarry.pc,lib/cmake/quarry/quarry-config.cmake} \
    "$1"/share/{quarry/node.schema.json,quarry/examples/host.c,doc/quarry/LICENSE} >/dev/null
  expect "$(readelf --dynamic "$1/lib/libquarry.so")" "soname: [libquarry.so.1]"
  [[ $(nm --dynamic --defined-only --just-symbols "$1/lib/libquarry.so") == quarry_get_api ]]
  [[ $(readelf --dynamic "$1/lib/libquarry.so" "$1/bin/quarry") != *@(RPATH|RUNPATH|libcuda|libvulkan)* ]]
  for example in "$1"/share/quarry/examples/*.json; do "$1/bin/quarry" check-config "$example" >/dev/null; done

  LD_DEBUG=files LD_DEBUG_OUTPUT=loader check_mining "$1/bin/quarry" devnet
  expect "$(grep -h 'calling init: .*libquarry' loader.*)" "$1/"
}
