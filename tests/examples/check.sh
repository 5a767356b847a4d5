#!/bin/sh
# check.sh EXAMPLE [ARGS]
# An example must pass its own check, and print the same on any number of workers.
set -eu
first=$("$@" 1)
echo "$first"
for workers in 2 3 8; do
  output=$("$@" $workers)
  echo "$output"
  test "$output" = "$first"
done
