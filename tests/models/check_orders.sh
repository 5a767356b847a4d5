#!/bin/sh
# check_orders.sh LITMUS...
# Checks with herd7 that the C++ model allows neither a test's outcome nor a data race. Then each line
# that ends in `// not ORDER` is weakened to that order in turn, and one of the two must appear.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect sound|unsound WHAT
expect() {
  herd7 -model rc11.cat "$work/test.litmus" >"$work/report"
  grep -q '^Observation' "$work/report" || { cat "$work/report"; exit 1; }
  found=unsound
  if grep -q '^Observation .* Never' "$work/report" && ! grep -q '^Undef' "$work/report"; then
    found=sound
  fi
  echo "$2: $found"
  [ "$found" = "$1" ] || { cat "$work/report"; exit 1; }
}

for litmus in "$@"; do
  cp "$litmus" "$work/test.litmus"
  expect sound "$litmus"
  grep -n '// not [a-z_]*$' "$litmus" >"$work/weakenings"
  while IFS=: read -r number line; do
    sed "${number}s/memory_order_[a-z_]*/memory_order_${line##* }/" "$litmus" >"$work/test.litmus"
    expect unsound "$litmus:$number as ${line##* }"
  done <"$work/weakenings"
done
