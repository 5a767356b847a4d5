#!/usr/bin/env bash
# usage: numa_guest.sh KERNEL PROGRAM [ARGS]
# Runs a program in an emulated x86-64 machine with no disk or network. NUMA nodes 0 and 1 have two
# cores each, and node 2 has only memory. Needs qemu-system-x86, busybox-static and cpio.
set -euo pipefail

if (($# < 2)) || [[ ! -r $1 || ! -x $2 ]]; then
  echo "usage: numa_guest.sh KERNEL PROGRAM [ARGS], where both files exist" >&2
  exit 2
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

root=$folder/root
mkdir -p "$root"/{bin,dev,lib,proc,sys,tmp}
cp /bin/busybox "$root/bin"
cp "$2" "$root/bin/program"
ldd "$2" | awk '$2 == "=>" { print $3 }' | xargs cp -t "$root/lib"
cp --parents /lib64/ld-linux-x86-64.so.2 "$root"
arguments=("${@:3}")
cat >"$root/init" <<EOF
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
LD_LIBRARY_PATH=/lib /bin/program ${arguments[*]@Q}
echo "exit status \$?"
poweroff -f
EOF
chmod +x "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc) >"$folder/initramfs"

nodes=()
for node in 0,cpus=0-1 1,cpus=2-3 2; do
  nodes+=(-object "memory-backend-ram,id=m${node%%,*},size=512M"
    -numa "node,memdev=m${node%%,*},nodeid=$node")
done
qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 4,sockets=2,cores=2 -m 1536M "${nodes[@]}" \
  -nodefaults -nic none -display none -serial stdio -no-reboot -kernel "$1" \
  -initrd "$folder/initramfs" -append "console=ttyS0 quiet panic=-1 mitigations=off" </dev/null |
  tee "$folder/console"
grep -q '^exit status 0' "$folder/console" && ! grep -q skipped: "$folder/console"
