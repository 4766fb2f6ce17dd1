#!/usr/bin/env bash
# Usage: baseline_cpu.sh QUARRY
#
# The plugin must load and mine on a processor that has nothing past SSE3, with no GPU to be found.
set -euo pipefail

if ! command -v qemu-x86_64 >/dev/null; then
  echo "skipped: qemu-x86_64 is not installed"
  exit 77
fi

export CUDA_VISIBLE_DEVICES='' VK_DRIVER_FILES=/dev/null VK_ICD_FILENAMES=/dev/null
unset QUARRY_CONFIG
baseline=(qemu-x86_64 -cpu qemu64 "$1")

devices=$("${baseline[@]}" devices --json)
echo "$devices"
[[ $devices == *'"kernels":["cpu-scalar"]'* ]]

blocks=$("${baseline[@]}" devnet --blocks 2 --difficulty 200 --json)
echo "$blocks"
[[ $(grep -c '"event":"block".*"engine":"cpu"' <<<"$blocks") == 2 ]]
