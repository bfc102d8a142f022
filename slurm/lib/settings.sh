# shellcheck shell=bash
# Reads and checks the site's settings, and loads its modules.

# shellcheck source=slurm/lib/site_checks.sh
source "$MAGNET_ROOT/slurm/lib/site_checks.sh"

# No setting comes from the environment, and an edited site.sh may lack the newer ones.
unset -v "${SITE_WORDS[@]}" "${SITE_LISTS[@]}"
for name in "${SITE_WORDS[@]}"; do declare "$name="; done
for name in "${SITE_LISTS[@]}"; do declare -a "$name=()"; done
mpi=pmix

if [[ -n ${MAGNET_SITE:-} ]]; then
  [[ -f $MAGNET_SITE ]] || refuse "MAGNET_SITE names $MAGNET_SITE, which is not a file"
  [[ $MAGNET_SITE == /* ]] || MAGNET_SITE=$PWD/$MAGNET_SITE
fi
site_files=("$MAGNET_ROOT/slurm/site.sh" ${MAGNET_SITE:+"$MAGNET_SITE"})

for site_file in "${site_files[@]}"; do
  check_site_text "$site_file"
  set +u # a site's own set-up scripts often read unset variables
  trap 'refuse "a command in $site_file has failed; a setting is NAME=VALUE, with no spaces"' ERR
  # shellcheck source=slurm/site.sh
  source "$site_file"
  trap - ERR
  set -u
done
check_site_names "${site_files[@]}"
check_site_values

if [[ ${#modules[@]} -gt 0 ]]; then
  command -v module >/dev/null ||
    refuse "there is no 'module' command: source its init script in the site file"
  set +u
  module load "${modules[@]}" >&2 || refuse "cannot load the modules ${modules[*]}"
  set -u
fi
