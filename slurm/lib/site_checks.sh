# shellcheck shell=bash
# shellcheck disable=SC2154 # the site file sets those
# What a site file may say. It is Bash, in which a misspelt setting is just another variable.

readonly SITE_WORDS=(account partition cpu_partition gpu ranks_per_node cpus_per_rank launcher mpi
  container_runtime container_image program save_seconds max_requeues sweep_at_once log_folder)
readonly SITE_LISTS=(sbatch_options modules srun_options wrapper container_mounts container_options
  checker)

# check_site_text FILE: before it is run.
check_site_text() {
  ! LC_ALL=C grep -q $'\r$\\|^\xef\xbb\xbf' "$1" ||
    refuse "$1 has Windows line ends or a byte-order mark, which Bash misreads: run dos2unix on it"
  "$BASH" -O extglob -n "$1" || refuse "$1 is not valid Bash"
}

# edit_distance A B: leaves it in `distance`.
edit_distance() {
  local i j above row=()
  for ((j = 0; j <= ${#2}; j++)); do row[j]=$j; done
  for ((i = 1; i <= ${#1}; i++)); do
    above=("${row[@]}")
    row=("$i")
    for ((j = 1; j <= ${#2}; j++)); do
      distance=${above[j - 1]}
      [[ ${1:i-1:1} == "${2:j-1:1}" ]] || distance=$((distance + 1))
      ((distance <= above[j])) || distance=$((above[j] + 1))
      ((distance <= row[j - 1])) || distance=$((row[j - 1] + 1))
      row[j]=$distance
    done
  done
  distance=${row[-1]}
}

# refuse_unknown_setting PLACE NAME
refuse_unknown_setting() {
  local setting distance hint=. least=$((${#2} / 2 + 1))
  for setting in "${SITE_WORDS[@]}" "${SITE_LISTS[@]}"; do
    edit_distance "${2,,}" "$setting"
    [[ $setting != *_"${2,,}" ]] || distance=0
    ((distance >= least)) || least=$distance hint="; did you mean '$setting'?"
  done
  say "$1: unknown setting '$2'$hint"
  say "The settings are: ${SITE_WORDS[*]} ${SITE_LISTS[*]}"
  refuse "A variable of your own must be read in the file, be exported, or start with '_'."
}

# assignments_in FILE: a LINE:NAME= for each one that stands outside comments, quotes and lists.
assignments_in() {
  sed -E "s/(^|[[:space:]])#.*//; s/\"[^\"]*\"|'[^']*'/./g; s/=\([^)]*\)/=/g" "$1" |
    grep -noE '(^|[[:space:];&|)])[[:alpha:]][[:alnum:]_]*\+?=' || :
}

# check_site_names FILE...: after they have run. A variable that they set, never read and do not
# export can have no effect, so it is taken for a mistake.
check_site_names() {
  local _known=" ${SITE_WORDS[*]} ${SITE_LISTS[*]} " _text _file _found _name
  local _before_use='(\$\{?[#!]?|\(\(([^)]*[^[:alnum:]_])?)' # $name, ${name} or ((name))
  _text=$(sed -E 's/(^|[[:space:]])#.*//' "$@")
  for _file; do
    while read -r _found; do
      _name=${_found#*:}
      _name=${_name//[^[:alnum:]_]/}
      # Those that are not set stood in a branch not taken, or among another command's words.
      if [[ $_known == *" $_name "* ]] || ! declare -p "$_name" &>/dev/null; then continue; fi
      [[ ! $_text$'\n' =~ $_before_use${_name}[^[:alnum:]_=] ]] || continue
      # An exported one is for other programs, unless only an s tells it from a setting, or it
      # seems to ask for the GPUs that the job would then lack.
      if [[ $(declare -p "$_name") =~ ^declare\ -[a-zA-Z]*x && ! $gpu${_name,,} =~ ^gpus?$ ]]; then
        [[ $_known == *" ${_name%s} "* || $_known == *" ${_name}s "* ]] || continue
      fi
      refuse_unknown_setting "$_file:${_found%%:*}" "$_name"
    done < <(assignments_in "$_file")
  done
}

# must_match SETTING PATTERN DESCRIPTION
must_match() {
  [[ ${!1} =~ ^($2)$ ]] || refuse "the site's $1 must be $3, not '${!1}'"
}

check_site_shapes() {
  local name whole words
  for name in "${SITE_WORDS[@]}" "${SITE_LISTS[@]}"; do
    whole="${name}[@]"
    words=("${!whole}")
    if [[ " ${SITE_WORDS[*]} " == *" $name "* ]]; then
      ((${#words[@]} <= 1)) || refuse "the site's $name takes one value, not (${words[*]})"
      ((${#words[@]} == 1)) || printf -v "$name" ''
    elif [[ ${#words[@]} -eq 1 && -z ${words[0]} ]]; then
      declare -ga "$name=()"
    elif [[ ${#words[@]} -eq 1 && ${words[0]} == *\ [-/]* ]]; then
      refuse "the site's $name is a list: write $name=(${words[0]})"
    elif [[ $name == *_options && ${words[0]:--} != -* ]]; then
      refuse "the site's $name must start with an option, not with '${words[0]}'"
    fi
  done
}

check_site_values() {
  local name number='[1-9][0-9]{0,8}'
  check_site_shapes
  for name in ranks_per_node sweep_at_once save_seconds; do
    must_match "$name" "$number" "a positive number"
  done
  ((save_seconds <= 65535)) || refuse "the site's save_seconds must be at most 65535, for Slurm"
  must_match cpus_per_rank "($number)?" "a positive number"
  must_match max_requeues "0|$number" "a number"
  for name in account partition cpu_partition mpi; do
    must_match "$name" '([^-[:space:]][^[:space:]]*)?' "a name"
  done

  local gpu_form="'any', a type such as a100, or empty (ranks_per_node gives the number)"
  must_match gpu '[[:alnum:]_.+-]*' "$gpu_form"
  # Longer numbers are types, such as 4090.
  [[ ! ${gpu,,} =~ ^([0-9]{1,2}|true|false|yes|no|on|off|none)$ ]] ||
    refuse "the site's gpu must be $gpu_form, not '$gpu'"

  must_match launcher 'srun|mpirun' "srun or mpirun"
  must_match container_runtime '(apptainer|singularity|pyxis)?' "apptainer, singularity or pyxis"
  if [[ -z $container_runtime ]]; then
    [[ -z $container_image${container_mounts[*]}${container_options[*]} ]] ||
      refuse "the site describes a container, but sets no container_runtime"
    [[ -z $program || ${#wrapper[@]} -gt 0 ]] ||
      refuse "the site's program is a path in a container or wrapper; here, export MAGNET_BUILD"
  else
    [[ -n $container_image ]] || refuse "the site's container_runtime needs a container_image"
    [[ $container_runtime != pyxis || $launcher == srun ]] ||
      refuse "Pyxis is a part of srun, so the site's launcher must be srun"
  fi
}
