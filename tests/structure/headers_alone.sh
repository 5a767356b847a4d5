#!/bin/sh
# headers_alone.sh INCLUDE CC CXX [MPI'S INCLUDE FOLDERS]
# Compiles each public header by itself. The bridge's is left out where there is no MPI.
set -eu
include=$1 cc=$2 cxx=$3
shift 3
mpi=
for folder in "$@"; do mpi="$mpi -isystem $folder"; done

# shellcheck disable=SC2086 # the flags are separate words
find "$include" -name detail -prune -o -type f -print | while read -r header; do
  case $header in
    *.h) set -- "$cc" -x c -std=c99 -pedantic-errors ;;
    */mpi.hpp) [ -n "$mpi" ] || continue; set -- "$cxx" -x c++ -std=c++20 -DOMPI_SKIP_MPICXX $mpi ;;
    *) set -- "$cxx" -x c++ -std=c++20 ;;
  esac
  echo "#include <${header#"$include"/}>" | "$@" -I "$include" -fsyntax-only -
done
