#!/usr/bin/env bash
# Packs the lockstep command and its libraries into gpu/packed, for a machine that cannot build it.
#
# usage: gpu/pack.sh [BUILD FOLDER]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${1:-$root/build/release}
packed=$root/gpu/packed
most_mib=60

if (($# == 0)); then "$root/dev" run --version; fi
cmake --build "$build" --target lockstep_cli write_graph

rm -rf "$packed"
mkdir -p "$packed"/{bin,lib/{c,c++,lockstep}}
for program in lockstep write_graph; do
  strip -o "$packed/bin/$program" "$build/bin/$program"
  install -m 755 "$root/gpu/launcher.sh" "$packed/$program"
done
find "$build" -path '*/lockstep/lockstep-*.so' -not -path '*/tests/*' \
  -exec cp -t "$packed/lib/lockstep" {} +

# The launcher uses c/ and c++/ only where the machine's own are too old.
ldd "$build"/bin/{lockstep,write_graph} | grep -o '/[^ ]* (' | sed 's/ ($//' | sort -u |
  while read -r library; do
    case ${library##*/} in
      libc.so.*)
        # NVIDIA's libraries need the last three, which must match the first.
        cp "$library" "${library%/*}"/{libdl.so.2,libpthread.so.0,librt.so.1} "$packed/lib/c"
        ;;
      libm.so.* | ld-linux*) cp "$library" "$packed/lib/c" ;;
      libstdc++.so.* | libgcc_s.so.*) cp "$library" "$packed/lib/c++" ;;
      *) cp "$library" "$packed/lib" ;;
    esac
  done

"$packed/lockstep" --version
mib=$(du -sm "$packed" | cut -f1)
echo "$packed holds $mib MiB"
if ((mib >= most_mib)); then
  echo "that is too much to carry; pack a release build" >&2
  exit 1
fi
