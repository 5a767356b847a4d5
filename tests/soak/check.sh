#!/usr/bin/env bash
# usage: check.sh SOAK
# Plants each defect in the soak program, and requires the check for it to fail.
set -euo pipefail

soak=$1
TMPDIR=$(mktemp -d) # a failed round leaves its checkpoints
export TMPDIR
trap 'rm -rf "$TMPDIR" /dev/shm/lockstep-"$EUID"-soak-*-planted' EXIT
ulimit -c 0

# finds MESSAGE ARGS...
finds() {
  local said
  if said=$("$soak" --seed 1 --rounds 200 "${@:2}" 2>&1) || [[ $said != *"soak: $1"* ]]; then
    printf 'soak %s should have failed with "%s", but said:\n%s\n' "${*:2}" "$1" "$said" >&2
    exit 1
  fi
}

for scenario in barriers members quorums supersteps ranks processes recovery; do
  finds "wrong result" --only "$scenario" --plant result
  finds "missing error" --only "$scenario" --plant silence
done
finds hang --plant hang --patience 1
finds crash --plant crash
finds "leak of heap" --only members --plant heap
finds "leak of mapp" --only members --plant mapping
finds "leak of descriptors" --plant descriptor
finds "leak of threads" --plant thread
finds "leak of shm" --plant shm
echo "soak: every planted defect was found" >&2
