# shellcheck shell=bash
# Reads and checks the site's settings, loads its modules and chooses the build.

# shellcheck source=slurm/site.sh
source "$MAGNET_ROOT/slurm/site.sh"

if [[ -n ${MAGNET_SITE:-} ]]; then
  [[ -f $MAGNET_SITE ]] || refuse "MAGNET_SITE names $MAGNET_SITE, which is not a file"
  [[ $MAGNET_SITE == /* ]] || MAGNET_SITE=$PWD/$MAGNET_SITE
  set +u # a site's own set-up scripts often read unset variables
  # shellcheck source=/dev/null
  source "$MAGNET_SITE"
  set -u
fi

[[ $launcher == srun || $launcher == mpirun ]] ||
  refuse "the site's launcher must be srun or mpirun, not '$launcher'"
for name in ranks_per_node ${cpus_per_rank:+cpus_per_rank} save_seconds sweep_at_once; do
  [[ ${!name} =~ ^[1-9][0-9]*$ ]] ||
    refuse "the site's $name must be a positive number, not '${!name}'"
done
[[ $max_requeues =~ ^(0|[1-9][0-9]*)$ ]] ||
  refuse "the site's max_requeues must be a number, not '$max_requeues'"

if [[ ${#modules[@]} -gt 0 ]]; then
  command -v module >/dev/null ||
    refuse "there is no 'module' command: source its init script in the site file"
  set +u
  module load "${modules[@]}" >&2 || refuse "cannot load the modules ${modules[*]}"
  set -u
fi

# The login node's own hardware says nothing about the compute nodes'.
if [[ -n $gpu ]]; then choose_build cuda; else choose_build cpu; fi
