#!/bin/bash
# Trains the built-in probes, then builds again to link them into the program.
#   scripts/build_probes.sh DATA_FOLDER
# The folder holds graded/inspector_gsm8k.jsonl, which docs/quality.md describes. Plots are left in build/probes.
set -euo pipefail
data=$(realpath "${1:?usage: scripts/build_probes.sh DATA_FOLDER}")
cd "$(dirname "$0")/.."
mkdir -p build/probes probes

build/repjudge train "$data/graded/inspector_gsm8k.jsonl" -o build/probes/reasoning.probe --rubric reasoning \
  --labelled-by "DeepSeek-V3, for Li et al. (ICLR 2026), who balanced the five levels"

cp build/probes/*.probe probes/
cmake --build build --target repjudge
