#!/bin/sh
# check.sh SOURCE BUILD
# Builds and runs a user's project outside the checkout: against an installation that has been
# moved, through CMake and pkg-config, and with Lockstep as a subproject.
set -eux
source=$1
build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/tests/package/consumer" .

cmake --install "$build" --prefix "$work/first" >/dev/null
mv first moved
if grep -rIl -e "$source" -e "$work/first" moved; then exit 1; fi

cmake -S consumer -B found -DCMAKE_PREFIX_PATH="$work/moved"
cmake --build found
found/plain
found/host
if [ -d "$build/algorithms/graph" ]; then found/ranking; fi
if [ -d "$build/algorithms/train" ]; then found/classifying; fi
if [ -e "$build/bin/lockstep" ]; then moved/bin/lockstep topo; fi
if [ -e "$build/bin/loopback-mpirun" ]; then
  "$build/bin/loopback-mpirun" -n 2 found/spanning
  if [ -e "$build/bin/lockstep" ]; then
    "$build/bin/loopback-mpirun" -n 2 moved/bin/lockstep --version
  fi
  # Those who have no MPI can still use the rest.
  cmake -S consumer -B without -DCMAKE_PREFIX_PATH="$work/moved" \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
  test -d without/CMakeFiles/plain.dir
  test ! -d without/CMakeFiles/spanning.dir
fi

PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name lockstep.pc)")
export PKG_CONFIG_PATH
# shellcheck disable=SC2046 # the flags are separate words
"$CXX" -std=c++20 consumer/plain.cpp $(pkg-config --cflags --libs lockstep) -o by_hand
./by_hand
readelf -d by_hand | grep 'NEEDED.*liblockstep\.so\.[0-9]*\.[0-9]*]'

if [ -d "$build/plugins" ] && [ -e "$build/bin/lockstep" ]; then
  found/offload
  ldd found/offload moved/bin/lockstep >needed
  if grep -iE 'cuda|nvrtc|nccl|opencl' needed; then exit 1; fi

  # A plug-in of one's own, in plain C, that sees only the installed header.
  cp -r "$source/plugins/host" mine
  # shellcheck disable=SC2046
  "$CC" -std=c99 -pedantic-errors -shared -fPIC -DHOST_PLUGIN_NAME='"mine"' mine/*.c \
    $(pkg-config --cflags lockstep) -o mine/lockstep-mine.so
  LOCKSTEP_PLUGIN_PATH=$work/mine moved/bin/lockstep devices --check mine:0 host:0
fi

if [ -d "$build/algorithms/rl" ]; then
  # An environment of one's own, in plain C, that sees only the installed header.
  cp "$source/apps/examples/thermostat.c" .
  # shellcheck disable=SC2046
  "$CC" -std=c99 -pedantic-errors -shared -fPIC thermostat.c $(pkg-config --cflags lockstep) \
    -o thermostat.so
  found/training ./thermostat.so
fi

# Kernels for one instruction set compile in a fraction of the time.
cmake -S consumer -B fetched -DLOCKSTEP_SOURCE="$source" -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC
cmake --build fetched
fetched/plain
test -z "$(find fetched/_deps -type d \( -name tests -o -name apps -o -name bench \))"
