#!/bin/sh
# pack.sh installs this under the name of each program in bin/.
#
# The machine's own C and C++ libraries come first, since its drivers and plug-ins were built for
# them. One that is too old for the program gives way to the packed one, which runs those too.
set -eu
here=$(dirname "$(readlink -f "$0")")
program=$here/bin/$(basename "$0")
rest=${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Started by the packed loader, the program cannot tell where it lies.
export LOCKSTEP_PLUGIN_PATH="${LOCKSTEP_PLUGIN_PATH:+$LOCKSTEP_PLUGIN_PATH:}$here/lib/lockstep"

for path in "$here/lib$rest" "$here/lib:$here/lib/c++$rest"; do
  if ! LD_LIBRARY_PATH=$path LD_TRACE_LOADED_OBJECTS=1 "$program" 2>&1 | grep -q 'not found'; then
    LD_LIBRARY_PATH=$path exec "$program" "$@"
  fi
done

exec "$here"/lib/c/ld-linux* --library-path "$here/lib:$here/lib/c++:$here/lib/c$rest" \
  "$program" "$@"
