# shellcheck shell=bash
# What the scripts share: where things are, and which of several tools to use.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Tools that set-up brings without installing them on the system.
toolchain=$root/.toolchain

# Newest first. From 22 on, clang-tidy leaves system headers alone, and takes a third of the time.
llvm_versions=(22 21 20 19 18 17 16)
# Releases lay code out differently, so only this one judges it.
# shellcheck disable=SC2034
clang_format=clang-format-16
oldest_rust=1.85

PATH=$toolchain/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$toolchain/nvidia/cu13/bin:$toolchain/usr/bin
# Ubuntu keeps its newer Rust apart from its default one.
if [[ -d /usr/lib/rust-$oldest_rust/bin ]]; then PATH=/usr/lib/rust-$oldest_rust/bin:$PATH; fi

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

refuse_argument() {
  say "unknown argument '$1'"
  usage >&2
  exit 2
}

# version_at_least FOUND NEEDED
version_at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=silent; }

have_rust() { version_at_least "$(cargo --version 2>/dev/null | cut -d' ' -f2)" "$oldest_rust"; }

# Prints the newest LLVM version that has clang-tidy, and Clang with its sanitizers. Fails if there is none.
llvm_version() {
  local version
  for version in "${llvm_versions[@]}"; do
    if have "clang-tidy-$version" && have "clang++-$version" &&
      compgen -G "/usr/lib/llvm-$version/lib/clang/*/lib/*/libclang_rt.fuzzer*.a" >/dev/null; then
      echo "$version"
      return
    fi
  done
  return 1
}
