#!/bin/sh
# check.sh MODEL [FAULT]
# Verifies a Spin model. With a FAULT defined, it succeeds only if the checker finds an error.
set -eu
model=$1
fault=${2:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

spin ${fault:+"-D$fault"} -a "$model"
cc -O1 -w -DSAFETY -o pan pan.c
./pan -m100000 >report || true
cat report

if grep -q 'max search depth too small' report; then exit 1; fi
if [ -n "$fault" ]; then
  grep -q 'errors: 1' report
else
  grep -q 'errors: 0' report && ! grep -q 'Search not completed' report
fi
