# shellcheck shell=bash
# Every linter, each as one check. They run from the repository's root, after set-up.
: "${root:?source common.sh first}" "${toolchain:?}" "${clang_format:?}" "${oldest_rust:?}"

# Prints the project's files whose names match a regular expression.
files_named() {
  find .ci cmake config kernels node_glue plugin scripts tests -name target -prune -o -type f -print |
    grep -E "$1" | sort
}

# Prints the files with a suffix, and the scripts that name an interpreter.
files_in() {
  local file
  files_named "\\.$1\$"
  for file in $(files_named '/[^./]+$'); do
    if head -n 1 "$file" | grep -qa "^#!.*$2"; then echo "$file"; fi
  done
}

# Runs a command on the files named on standard input.
on_files() { xargs --delimiter='\n' "$@"; }

lint_format() { files_named '\.(c|h|cpp|hpp|cu|cuh)$' | on_files "$clang_format" --dry-run --Werror; }

# Headers are checked with the sources that include them. Of a source that is built twice, one build is checked.
lint_tidy() {
  local folder=build/tidy
  mkdir -p "$folder"
  python3 scripts/lib/tidy_sources.py build/compile_commands.json "$folder/compile_commands.json" |
    on_files --max-args=1 --max-procs="$(nproc)" "clang-tidy-$1" -p "$folder" --quiet 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
}

lint_shell() { files_in sh bash | on_files shellcheck --external-sources --source-path=SCRIPTDIR:scripts; }

lint_python_style() { files_in py python | on_files ruff check && files_in py python | on_files ruff format --check; }

# One file at a time, since mypy takes every script that has no suffix for the same module.
lint_python_types() {
  files_in py python | PYTHONPATH=$toolchain MYPYPATH=node_glue/quantus/devnet on_files --max-args=1 python3 -m mypy --strict --no-error-summary
}

lint_rust_format() { files_named '\.rs$' | on_files rustfmt --edition 2021 --check; }

lint_rust() {
  cargo clippy --manifest-path node_glue/quantus/Cargo.toml --target-dir build/cargo --all-targets --locked -- -D warnings
}

run_linters() {
  local version
  if have "$clang_format"; then check clang-format lint_format; else skip clang-format "needs $clang_format"; fi
  check shellcheck lint_shell
  check ruff lint_python_style
  check mypy lint_python_types
  if have_rust; then
    check rustfmt lint_rust_format
    check clippy lint_rust
  else
    skip "rustfmt and clippy" "need Rust $oldest_rust or later"
  fi
  if version=$(llvm_version); then check clang-tidy lint_tidy "$version"; else skip clang-tidy "needs LLVM 16 or later"; fi
}
