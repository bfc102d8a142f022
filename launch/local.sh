#!/usr/bin/env bash
# Usage: launch/local.sh N ARGS...
# Runs `magnet ARGS...` on N ranks of this machine. MAGNET_BUILD names the build folder; the
# default is build/cuda if that is built and the machine has an NVIDIA GPU, and else build/cpu.
set -euo pipefail

if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: launch/local.sh N ARGS...   (runs 'magnet ARGS...' on N ranks)" >&2
  exit 2
fi
ranks=$1
shift

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build/cpu
if [[ -x $root/build/cuda/magnet && -e /dev/nvidiactl ]]; then
  build=$root/build/cuda
fi
build=${MAGNET_BUILD:-$build}
if [[ ! -x $build/magnet ]]; then
  echo "$build/magnet is missing: run 'make build' first" >&2
  exit 2
fi

# Open MPI's settings travel in the environment, where other MPIs ignore them. Ranks are not bound,
# because magnet divides the cores among them itself, and they may outnumber the cores.
export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}
export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-:oversubscribe}
export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
# One machine needs shared memory only; probing the network is slow and prints warnings.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} OMPI_MCA_btl=${OMPI_MCA_btl:-self,sm}
if [[ $EUID -eq 0 ]]; then # as in most containers
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

launcher=("$(<"$build/mpiexec.path")")
# The progress bar is redrawn without line ends, which Open MPI 5 passes on only as raw output.
if [[ -t 2 && $("${launcher[@]}" --version 2>&1) == *"(Open MPI) 5"* ]]; then
  launcher+=(--output :raw)
  MAGNET_TERMINAL_COLUMNS=$(stty size <&2 | cut -d' ' -f2)
  export MAGNET_TERMINAL_COLUMNS
fi

exec "${launcher[@]}" -n "$ranks" "$build/magnet" "$@"
