#!/usr/bin/env bash
# Runs the tests, examples and benchmark of gaso::cuda on a GPU host, then the tests and examples
# under compute-sanitizer, and reads the counters that docs/cuda-tutorial.md shows.
set -u
bin=${1:?usage: on_gpu.sh FOLDER_OF_BINARIES}
status=0

step() {
  echo "== $*"
  timeout 120 "$@" || { echo "FAILED with status $?: $*"; status=1; }
}

step "$bin/cuda_test" --gtest_brief=1
for example in "$bin"/cuda_[1-8]_*; do step "$example"; done
step "$bin/cuda_layer_bench"

sanitize=(compute-sanitizer --leak-check full --error-exitcode 1 --print-limit 10)
# The GpuRefusal tests make driver calls fail on purpose.
step "${sanitize[@]}" "$bin/cuda_test" --gtest_brief=1 --gtest_filter='Gpu*:-GpuRefusal.*'
step "${sanitize[@]}" --report-api-errors no "$bin/cuda_test" --gtest_brief=1 --gtest_filter='GpuRefusal.*'
for example in "$bin"/cuda_[1-8]_*; do step "${sanitize[@]}" "$example"; done

metrics=(
  l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_{ld,st}.sum
  l1tex__t_{requests,sectors}_pipe_tex.sum
  lts__t_sectors_op_{read,write}.sum
  dram__bytes_{read,write}.sum
)
step ncu --clock-control none --kernel-id :::1 --metrics "$(IFS=,; echo "${metrics[*]}")" \
  "$bin/cuda_4_coalescing"
exit $status
