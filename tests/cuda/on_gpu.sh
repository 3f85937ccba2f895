#!/usr/bin/env bash
# Runs the tests, examples and benchmark of gaso::cuda on a GPU host, then the tests and examples
# under compute-sanitizer, and reads the counters that docs/cuda-tutorial.md shows.
set -u
bin=${1:?usage: on_gpu.sh FOLDER_OF_BINARIES}
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

step() {
  echo "== $*"
  timeout -k 2 120 "$@" 2>&1 || { echo "FAILED with status $?: $*"; touch "$logs/failed"; }
}

sanitize() {
  step compute-sanitizer --error-exitcode 1 --print-limit 10 "$@" \
    >"$(mktemp "$logs/XXXXXX.log")" &
}

examples=("$bin"/cuda_[1-8]_*)
step "$bin/cuda_test" --gtest_brief=1
for program in "$bin/cuda_exit_test" "${examples[@]}"; do step "$program"; done
step "$bin/cuda_layer_bench"

sanitize --leak-check full "$bin/cuda_test" --gtest_filter='Gpu.*'
sanitize --leak-check full "$bin/cuda_test" --gtest_brief=1 --gtest_filter='GpuTexture.*'
# These make driver calls fail on purpose.
sanitize --leak-check full --report-api-errors no "$bin/cuda_test" \
  --gtest_brief=1 --gtest_filter='GpuRefusal.*'
# This one holds memory until exit on purpose, which counts as a leak.
sanitize --leak-check no "$bin/cuda_exit_test"
for example in "${examples[@]}"; do sanitize --leak-check full "$example"; done
wait
cat "$logs"/*.log

metrics=(
  l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_{ld,st}.sum
  l1tex__t_{requests,sectors}_pipe_tex_mem_texture.sum
  lts__t_sectors_op_{read,write}.sum
  dram__bytes_{read,write}.sum
)
step ncu --clock-control none --kernel-id :::1 --metrics "$(IFS=,; echo "${metrics[*]}")" \
  "$bin/cuda_4_coalescing"
[[ ! -e $logs/failed ]]
