#!/usr/bin/env bash
# Usage: [EXTRAS=1] packaging/bundle/rehearse.sh ROOT COMMAND...
# Unpacks build/magnet-offline.tar.xz in the clean system ROOT, which is made if need be, and runs
# COMMAND in the unpacked folder, with no network. $MAGNET_DATA appears there as /data. With EXTRAS,
# Python also finds pytest and the peer's packages. It needs root, debootstrap and rsync.
set -euo pipefail

parts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
node=$(realpath -m "${1:?usage: packaging/bundle/rehearse.sh ROOT COMMAND...}")
shift
[[ -f $node/.ready ]] || "$parts/make-node.sh" "$node"

# Only changed files are replaced, so that a second rehearsal compiles only what it must.
unpacked=$(mktemp -d)
tar -xf "$parts/../../build/magnet-offline.tar.xz" -C "$unpacked"
rsync --recursive --links --perms --checksum --delete --exclude=/build --exclude=/runs \
  "$unpacked/magnet-offline/" "$node/root/magnet-offline"
rm -r "$unpacked"

timed=/root/magnet-offline/packaging/bundle/timed.sh
environment=(HOME=/root PATH=/opt/torch/bin:/usr/local/cuda/bin:/usr/bin
  "PYTHONPATH=${EXTRAS:+/opt/extras}" "CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-}"
  CMAKE_{C,CXX}_{COMPILER,LINKER}_LAUNCHER="$timed")

# The mounts and the network are this process's own, and go with it.
# shellcheck disable=SC2016 # expanded by the inner shell
exec unshare --net --mount bash -ec '
  ip link set lo up
  for folder in dev proc sys; do mount --rbind "/$folder" "$0/$folder"; done
  [[ -z ${MAGNET_DATA:-} ]] || mount --bind --read-only --mkdir "$MAGNET_DATA" "$0/data"
  exec chroot "$0" /usr/bin/env -i -C /root/magnet-offline "$@"
' "$node" "${environment[@]}" "$@"
