#!/bin/sh
# check_argued.sh ROOT
# Fails unless docs/concurrency.md names, as `folder/file`, each of the product's files that has a
# weak order, a fence or a streamed store. Whether the argument there is right is for a reader.
set -eu
cd "$1"
weak='memory_order(_|::)(relaxed|consume|acquire|release|acq_rel)|__ATOMIC_|atomic_thread_fence'
streamed='hn::Stream\(|_mm[0-9]*_stream|nontemporal'
status=0
# shellcheck disable=SC2013 # no path has a space
for file in $(grep -rlE "$weak|$streamed" --include='*.[ch]' --include='*.[ch]pp' \
  include runtime plugins algorithms apps); do
  name=$(basename "$(dirname "$file")")/$(basename "$file")
  grep -qF "\`$name\`" docs/concurrency.md && continue
  echo "$file has a weak order or a streamed store: argue it in docs/concurrency.md, under $name"
  status=1
done
exit $status
