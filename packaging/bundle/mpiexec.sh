#!/usr/bin/env bash
# Starts the bundle's Open MPI, and tells its three parts where they have been unpacked.
prefix=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export OPAL_PREFIX=$prefix PMIX_PREFIX=$prefix PRTE_PREFIX=$prefix
exec "$prefix/bin/mpirun" "$@"
