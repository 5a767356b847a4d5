#!/bin/sh
# archives.sh BUILD VERSION
# Makes the tarball and the Debian packages, unpacks them elsewhere, and runs the command from each.
set -eux
build=$1
version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cpack --config "$build/CPackConfig.cmake"
mkdir tarball
tar xf lockstep-"$version"-linux-*.tar.gz -C tarball --strip-components 1
dpkg-deb --extract lockstep_"$version"_*.deb deb

for prefix in tarball deb/usr; do
  "$prefix/bin/lockstep" --version | grep -F "$version"
  "$prefix/bin/lockstep" graph pagerank --generate kron:8 --json | grep '"converged": *true'
  "$prefix/bin/lockstep" devices | grep host:0
  for linked in install.md ../include/lockstep/rank.hpp ../apps/examples/thermostat.c; do
    test -s "$prefix/share/doc/lockstep/docs/$linked"
  done
done

# The tarball brings its libraries, and the package asks for the system's.
ldd tarball/bin/lockstep | grep 'libtbb.* => .*/tarball/'
dpkg-deb --field lockstep_"$version"_*.deb Depends >depends
grep libtbb depends
if grep mpi depends; then exit 1; fi
