#!/bin/sh
# Runs a command in a network namespace with loopback alone, where a guard that fails under test reaches nothing.
isolate="unshare --net --mount"
[ "$(id -u)" = 0 ] || isolate="$isolate --map-root-user"
loopback_up='PATH="$PATH:/usr/sbin:/sbin" ip link set lo up'

if ! cause=$($isolate sh -c "$loopback_up" 2>&1); then
  echo "no network namespace could be made ($cause)"
  exit 77 # Skipped, as main.ts reads it.
fi
exec $isolate sh -c "$loopback_up"' && exec "$@"' sh "$@"
