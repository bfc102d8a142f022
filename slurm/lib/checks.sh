# shellcheck shell=bash
# shellcheck disable=SC2154 # queue.sh sets those
# Finds mistakes on the login node, before a job has waited in the queue to find them.

# `local_magnet` are the words that run magnet here, and `is_jobs_program` says if it is the jobs'.
choose_checker() {
  local_magnet=("$program") is_jobs_program=1
  if [[ ${#checker[@]} -gt 0 ]]; then
    local_magnet=("${checker[@]}") is_jobs_program=''
  elif [[ $container_runtime == pyxis ]]; then
    (choose_build cpu) 2>/dev/null ||
      refuse "Pyxis starts containers only in jobs, so the checks need a magnet on this node:" \
        "run 'make build', set checker=(PROGRAM) in the site file, or pass --no-checks"
    choose_build cpu
    local_magnet=("$MAGNET_BUILD/magnet") is_jobs_program=''
  elif [[ -n $contained ]]; then
    choose_entry ''
    local_magnet=("${enter[@]}" "${wrapper[@]}" "$program")
  fi
}

# ask_magnet ARGS...: leaves its output in `answer`, and ends this script if it complains.
ask_magnet() {
  local status=0
  choose_checker
  answer=$("${local_magnet[@]}" "$@") || status=$?
  ((status != 2)) || exit 2
  ((status == 0)) || refuse "$(quoted "${local_magnet[@]}" "$1") ended with status $status here." \
    "If only compute nodes can run it, set checker in the site file, or pass --no-checks"
}

# check_usage COMMAND ARGS...: for a command without --check. An option that it cannot know stops it
# once the rest has been parsed, and if that is its only complaint, the rest is right.
check_usage() {
  local stop=--stop-after-parsing complaint
  choose_checker
  complaint=$("${local_magnet[@]}" "$1" "$stop" "${@:2}" 2>&1) || :
  [[ $complaint$'\n' == *": $stop"$'\n'* ]] || refuse "${complaint/ $stop/}"
}

# Slurm may accept a job for GPUs that no node has, and leave it waiting for ever.
check_gpu_type() {
  local offered wanted=gpu:$gpu:
  [[ -n $gpu && ! " ${sbatch_options[*]} ${options[*]}" =~ \ (--cluster|-M) ]] || return 0
  offered=$(sinfo --all --noheader --format=%G 2>/dev/null) && [[ -n $offered ]] || return 0
  [[ $gpu != any ]] || wanted=gpu:
  [[ ${offered,,} == *"${wanted,,}"* ]] ||
    refuse "no node has the site's gpu, '$gpu'. The nodes offer: ${offered//$'\n'/ }"
}

# What the site file names must exist, unless its `checker` says that this node is unlike the rest.
check_site() {
  local folder command kinds
  [[ $container_image != /* || -e $container_image ]] ||
    refuse "the site's container_image, $container_image, does not exist"
  for folder in "${container_mounts[@]}"; do
    [[ -e $folder ]] || refuse "the site's container_mounts name $folder, which does not exist"
  done
  check_writable "$log_folder"
  check_gpu_type

  command=${container_runtime:-${wrapper[0]:-}}
  if [[ -n $command && $command != pyxis && ${#checker[@]} -eq 0 ]]; then
    command -v "$command" >/dev/null || refuse "the site file needs the command '$command'," \
      "which is missing here: load its module, or set checker if only compute nodes have it"
  fi
  if [[ $launcher == srun ]] && kinds=$(srun --mpi=list 2>&1) && [[ $kinds == *none* ]]; then
    [[ -z $mpi ]] || grep -qwF -- "$mpi" <<<"$kinds" ||
      refuse "$kinds"$'\n'"srun has no --mpi=$mpi: set another mpi, or launcher=mpirun"
    [[ $container_runtime != pyxis || $(srun --help 2>&1) == *--container-image* ]] ||
      refuse "the site's container_runtime is pyxis, but srun has no --container-image"
  fi
}

# check_gpus ARGS...: a job that is given GPUs, or demands them, needs a program that can use them.
check_gpus() {
  local words=" ${sbatch_options[*]} ${options[*]} $* "
  [[ -n $gpu || $words =~ \ (--gpus|-G|--gres[=\ ]([^ ]*,)?gpu|(train\.|--)device[=\ ]cuda) ]] ||
    return 0
  ask_magnet --version
  [[ -z $is_jobs_program || $answer != *"no CUDA"* ]] ||
    refuse "this job is meant for GPUs, but $program was built without CUDA:" \
      "set gpu in the site file, and use the build of 'make cuda' or the CUDA image"
}

# What a job writes outside its container's mounts would vanish with the container.
check_mounted() {
  [[ -n $container_runtime ]] || return 0
  local path folder
  for path in "$(realpath -ms -- "$1")" "$(realpath -m -- "$1")"; do
    for folder in "${mounted[@]}"; do [[ $path/ != "$folder"/* ]] || continue 2; done
    refuse "the container would not see $path: add a folder that holds it to container_mounts"
  done
}

check_writable() {
  local folder=$1
  while [[ ! -e $folder ]]; do folder=$(dirname -- "$folder"); done
  [[ -d $folder && -w $folder ]] || refuse "cannot write $1: $folder is not a writable folder"
}

check_input() {
  check_mounted "$1"
  [[ -e $1 || ${options[*]} == *--dependency* ]] ||
    refuse "$1 does not exist; if a job will make it, name that job in --dependency=afterok:"
}

# check_paths ARGS...: those that magnet's arguments name with a key or an option.
check_paths() {
  local word key='' value
  for word; do
    if [[ -n $key ]]; then
      value=$word
    elif [[ $word == *=* ]]; then
      key=${word%%=*} value=${word#*=}
    else
      [[ ! $word =~ ^--(data|out|predictions|scores|embeddings|sarif|csv|html)$ ]] || key=$word
      continue
    fi
    case ${value:+$key} in
      data | --data | train.init_from)
        [[ $value == "${data_to_come:-}" ]] || check_input "$value"
        ;;
      out | --out) check_mounted "$value" && check_writable "$value" ;;
      --predictions | --scores | --embeddings | --sarif | --csv | --html)
        check_mounted "$value"
        check_writable "$(dirname -- "$value")"
        ;;
    esac
    key=''
  done
}

# check_job JOB ARGS...
check_job() {
  [[ -n $checking ]] || return 0
  local job=$1 word
  shift
  case $job in
    train* | sweep)
      [[ -f ${1:-} ]] || refuse "the first argument must be a config, and '${1:-}' is not a file"
      check_mounted "$1"
      if [[ $job == sweep ]]; then size_sweep --check "$@"; else ask_magnet train --check "$@"; fi
      ;;
    preprocess) ask_magnet preprocess --check "$@" ;;
    eval | scan) check_usage "$job" "$@" ;;
    doctor) check_doctor "$@" ;;
  esac
  if [[ $job =~ preprocess|eval|scan ]]; then
    for word; do
      [[ $word != -* ]] || break
      check_input "$word"
    done
  fi
  check_paths "$@"
  [[ $job == preprocess ]] || check_gpus "$@"
}

# What the doctor finds on this node says nothing, but it reads its arguments first.
check_doctor() {
  (($# > 0)) || return 0
  local complaint
  choose_checker
  complaint=$(CUDA_VISIBLE_DEVICES=-1 "${local_magnet[@]}" doctor "$@" 2>&1 >/dev/null) ||
    (($? != 2)) || refuse "$complaint"
}
