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
if [ -e "$build/bin/lockstep" ]; then moved/bin/lockstep topo; fi

PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name lockstep.pc)")
export PKG_CONFIG_PATH
# shellcheck disable=SC2046 # the flags are separate words
"$CXX" -std=c++20 consumer/plain.cpp $(pkg-config --cflags --libs lockstep) -o by_hand
LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./by_hand

cmake -S consumer -B fetched -DLOCKSTEP_SOURCE="$source" -DCMAKE_UNITY_BUILD=ON
cmake --build fetched
fetched/plain
test -z "$(find fetched/_deps -type d \( -name tests -o -name apps -o -name bench \))"
