#!/usr/bin/env bash
# Builds, checks and measures the CUDA plug-in on a machine with only nvcc, CMake and a C++ compiler.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: gpu/run.sh [--device ID] [--mib N] [--graph RECIPE]

  --device ID     cuda:0 unless given; opencl:0 tries the script without a GPU
  --mib N         the size of the benchmarks' buffers: 256, or 16 on OpenCL
  --graph RECIPE  PageRank's graph: kron:22, or kron:16 on OpenCL

PageRank and training need gpu/packed, which gpu/pack.sh makes on a machine that can build Lockstep.
The exit status is 1 if a step fails. A missed target is only printed.
EOF
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$here/../build/gpu
trial=$build/bin/gpu_trial
packed=$here/packed
most_seconds=460
iterations=100

device=cuda:0 mib="" graph=""
while (($#)); do
  case $1:$(($# > 1)) in
    --device:1) device=$2 ;;
    --mib:1) mib=$2 ;;
    --graph:1) graph=$2 ;;
    -h:* | --help:*) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift 2
done
plugin=${device%%:*}
if [[ $plugin == cuda ]]; then
  : "${mib:=256}" "${graph:=kron:22}"
else
  : "${mib:=16}" "${graph:=kron:16}"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LC_ALL=C

# Runs a program until its step's time is up.
limited() {
  local left=$((deadline - SECONDS)) status=124
  if ((left > 0)); then timeout --kill-after=3 "$left" "$@" && return || status=$?; fi
  if ((status == 124 || status == 137)); then echo "out of time" >&2; fi
  return "$status"
}

# step NAME SECONDS COMMAND... A step that fails, or takes too long, does not stop the later ones.
failures=()
step() {
  local start=$SECONDS status
  deadline=$((start + $2 < most_seconds ? start + $2 : most_seconds))
  printf '\n== %s\n' "$1"
  set +e
  (set -e && "${@:3}")
  status=$?
  set -e
  if ((status != 0)); then failures+=("$1"); fi
  echo "-- $( ((status == 0)) && echo passed || echo FAILED) in $((SECONDS - start)) s"
}

build_trial() {
  local cuda=OFF opencl=OFF
  if [[ $plugin == cuda ]]; then cuda=ON; else opencl=ON; fi
  limited cmake -S "$here" -B "$build" -DCMAKE_INSTALL_LIBDIR=lib \
    -DLOCKSTEP_BUILD_CUDA=$cuda -DLOCKSTEP_BUILD_OPENCL=$opencl | sed -n '/^-- Lockstep/p'
  limited cmake --build "$build" --parallel "$(nproc)" --target "plugin_$plugin" gpu_trial >/dev/null
}

# sanitized TOOL COMMAND... The checks make calls that must fail, so those are not findings. NCCL is
# left out, since instrumenting its code would take most of the time.
sanitized() {
  local options=(--tool "$1" --report-api-errors no --error-exitcode 1)
  if [[ $1 == memcheck ]]; then options+=(--leak-check full); fi
  LOCKSTEP_NCCL=/dev/null limited compute-sanitizer "${options[@]}" "${@:2}" 2>&1 |
    tee "$scratch/findings"
  # It can exit with 0 when it could not watch the program.
  grep -qE '(ERROR|RACECHECK) SUMMARY: 0 ' "$scratch/findings"
  if grep -q '^========= Error' "$scratch/findings"; then return 1; fi
}

rank() {
  limited "$packed/lockstep" graph pagerank --generate "$graph" --iterations $iterations "$@"
}

require_packed() {
  if [[ ! -x $packed/lockstep ]]; then
    echo "there is no $packed; make it with gpu/pack.sh, and bring it along" >&2
    return 1
  fi
}

race_pagerank() {
  require_packed
  rank --output "$scratch/cpu" >/dev/null
  for _ in 1 2 3; do
    rank --device "$device" --output "$scratch/device" --json |
      sed -n 's/^ *"run": \([^,]*\),\?$/\1/p' >>"$scratch/seconds"
  done
  paste "$scratch/cpu" "$scratch/device" | awk '
    NF != 4 || $1 != $3 || $4 !~ /^[0-9]/ || ($2 - $4) ^ 2 > (1e-4 * $2) ^ 2 { ++wrong }
    END { print wrong + 0, "of", NR, "ranks differ from the CPU by over 0.01%"; exit wrong || !NR }'

  local median
  median=$(sort -g "$scratch/seconds" | awk -v n=$iterations 'NR == 2 { print $1 / n }')
  limited "$packed/write_graph" "$graph" | limited "$trial" spmv "$device" "$median"
}

# 3,000 rows of Fashion-MNIST's size, so that an epoch's last batch is short.
write_rows() {
  awk 'BEGIN {
    srand(1)
    for (i = 0; i < 784; ++i) printf "x%d,", i
    print "kind"
    for (row = 0; row < 3000; ++row) {
      for (i = 0; i < 784; ++i) printf "%d,", rand() * 100 + (i % 10 == row % 10) * 25
      print "k" row % 10
    } }' >"$scratch/rows.csv"
}

# Prints the hash, the seconds of an epoch, and each epoch's loss.
fit() {
  limited "$packed/lockstep" train "$scratch/rows.csv" --label kind --epochs 2 --lr 1e-4 --json "$@" |
    tr -d ' \n' >"$scratch/report"
  for field in '"model_hash":"\([^"]*\)' '"seconds_per_epoch":\([^,}]*\)' '"losses":\[\([^]]*\)'; do
    sed -n "s/.*$field.*/\1\n/p" "$scratch/report"
  done | paste -s | tr , '\t'
}

# fit_twice NAME DEVICES
fit_twice() {
  { cat "$scratch/cpu_fit" && fit --device "$2" && fit --device "$2"; } | awk -v name="$1 on $2" '
    NR == 1 { first = $3; second = $4 }
    NR == 2 { hash = $1 }
    NF != 4 || $4 !~ /^[0-9]/ || ($3 / first - 1) ^ 2 > 1e-6 || ($4 / second - 1) ^ 2 > 1e-6 { ++far }
    END {
      printf "%s: loss %s, and %s on the CPU; %.3f s an epoch\n", name, $4, second, $2
      if (far) print "a loss differs from the CPU by over 0.1%"
      if (hash != $1) print "two runs gave different bits"
      exit far || hash != $1 || NR != 3 }'
}

check_training() {
  require_packed
  write_rows
  fit >"$scratch/cpu_fit"
  local lists=("$device") other list cublas=""
  other=$("$packed/lockstep" devices | grep -o "^$plugin:[0-9]*" | grep -vxm1 "$device" || true)
  if [[ -n $other ]]; then lists+=("$device,$other"); fi
  # Named, so that the plug-in cannot fall back on its own kernel.
  if [[ $plugin == cuda ]]; then
    cublas=$(sed -n 's/^CUDA_cublas_LIBRARY:FILEPATH=//p' "$build/CMakeCache.txt")
  fi
  for list in "${lists[@]}"; do
    LOCKSTEP_CUBLAS=none fit_twice "The tiled kernel" "$list"
    if [[ $plugin == cuda ]]; then LOCKSTEP_CUBLAS=${cublas:-libcublas.so} fit_twice cuBLAS "$list"; fi
  done
}

step "Build" 150 build_trial
if ((${#failures[@]})); then exit 1; fi
LOCKSTEP_PLUGIN_PATH=$(cd "$build/lib/lockstep" && pwd)/lockstep-$plugin.so
export LOCKSTEP_PLUGIN_PATH

step "Conformance" 60 limited "$trial" check "$device"
if [[ $plugin == cuda ]]; then
  step "Conformance under memcheck" 90 sanitized memcheck "$trial" check "$device"
fi
step "Reductions and staged copies" 120 limited "$trial" memory "$device" "$mib"
step "PageRank on $graph" 150 race_pagerank
step "Training" 90 check_training
if [[ $plugin == cuda && -x $packed/lockstep ]]; then
  for tool in memcheck racecheck; do
    step "PageRank under $tool" 45 sanitized $tool \
      "$packed/lockstep" graph pagerank --generate kron:14 --iterations 3 --device "$device"
  done
  LOCKSTEP_CUBLAS=none step "Training under memcheck" 45 sanitized memcheck \
    "$packed/lockstep" train "$scratch/rows.csv" --label kind --epochs 1 --hidden 35 --device "$device"
fi

printf '\nFinished in %d s.\n' "$SECONDS"
if ((${#failures[@]})); then
  printf 'FAILED: %s\n' "${failures[@]}"
  exit 1
fi
