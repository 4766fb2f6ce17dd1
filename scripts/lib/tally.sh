# shellcheck shell=bash
# Counts checks as passed, failed or skipped. A failure does not stop the checks after it.

passed=0
failed=()
skipped=()

heading() { printf '\n== %s (at %d:%02d)\n' "$1" $((SECONDS / 60)) $((SECONDS % 60)); }

# skip NAME WHY
skip() { skipped+=("$1: $2"); }

# step NAME COMMAND...: runs what later checks depend on. Only its failure counts.
step() {
  heading "$1"
  "${@:2}" && return
  failed+=("$1")
  return 1
}

# check NAME COMMAND...
check() { if step "$@"; then passed=$((passed + 1)); fi; }

# check_suites NAME FOLDER: runs CTest there, and counts each of its tests.
check_suites() {
  local report=$2/ctest.xml status=0 failed_before=${#failed[@]} outcome name why
  heading "$1"
  rm -f "$report"
  ctest --test-dir "$2" --parallel "$(nproc)" --output-on-failure --no-tests=error --output-junit ctest.xml || status=$?
  while read -r outcome name why; do
    case $outcome in
      passed) passed=$((passed + 1)) ;;
      skipped) skip "$1, $name" "$why" ;;
      *) failed+=("$1, $name") ;;
    esac
  done < <(python3 "$(dirname "${BASH_SOURCE[0]}")/ctest_outcomes.py" "$report")
  if ((status != 0 && ${#failed[@]} == failed_before)); then failed+=("$1"); fi
}

# Prints the totals as the last line, and fails if any check did.
summarise() {
  local entry
  heading summary
  for entry in "${skipped[@]}"; do echo "skipped: $entry"; done
  for entry in "${failed[@]}"; do echo "FAILED: $entry"; done
  echo "$passed passed, ${#failed[@]} failed, ${#skipped[@]} skipped"
  ((${#failed[@]} == 0))
}
