#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
usage: launch/local.sh [OPTION...] N ARGS...

Runs `magnet ARGS...` on N ranks. Ctrl-C or TERM lets them save, and gives status 75.
Ctrl-\ ends them at once.

  --gpus LIST      The GPUs that each host's ranks take in order, such as 0,2; or `none`
  --threads T      Threads of each rank in train, eval and scan; by default they share out the cores
  --hostfile FILE  Deal the ranks to the hosts of this Open MPI host file

MAGNET_BUILD names the build folder. In a checkout, the default is build/cuda if --gpus lists some,
or if that is built and this machine has an NVIDIA GPU, and else build/cpu.

Example: launch/local.sh --gpus 0,1 2 train configs/fast.yaml data=data/bcb out=runs/bcb
END
}

script=${BASH_SOURCE[0]}
[[ ! -L $script ]] || script=$(readlink -f "$script")
MAGNET_ROOT=$(CDPATH='' cd "$(dirname "$script")/.." && pwd)
# shellcheck source=launch/common.sh
source "$MAGNET_ROOT/launch/common.sh"

gpus='' threads='' hostfile=''
while [[ ${1:-} == -* ]]; do
  case $1 in
    -h | --help) usage && exit ;;
    --gpus=* | --threads=* | --hostfile=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --gpus | --threads | --hostfile)
      [[ -n ${2:-} ]] || refuse "$1 needs a value"
      declare "${1#--}=$2"
      shift 2
      ;;
    *) refuse "unknown option $1; see launch/local.sh --help" ;;
  esac
done
[[ $# -ge 2 && $1 =~ ^[1-9][0-9]*$ ]] || refuse "$(usage)"
ranks=$1
shift

if [[ -n $threads ]]; then
  [[ $threads =~ ^[1-9][0-9]*$ ]] || refuse "--threads takes a positive number, not '$threads'"
  export OMP_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
fi

variant=cpu
if [[ $gpus == none ]]; then
  export CUDA_VISIBLE_DEVICES=-1 # no valid index; an empty value may not reach other hosts
elif [[ -n $gpus ]]; then
  gpu='([0-9]+|(GPU|MIG)-[^,]+)'
  [[ $gpus =~ ^$gpu(,$gpu)*$ ]] || refuse "--gpus takes a list such as 0,2, or none, not '$gpus'"
  export CUDA_VISIBLE_DEVICES=$gpus
  variant=cuda
elif [[ -x $MAGNET_ROOT/build/cuda/magnet && -e /dev/nvidiactl ]]; then
  variant=cuda
fi
choose_build "$variant"

launcher=("$(<"$MAGNET_BUILD/mpiexec.path")")
# The progress bar is redrawn without line ends, which Open MPI 5 passes on only as raw output.
if [[ -t 2 && $("${launcher[@]}" --version 2>&1) == *"(Open MPI) 5"* ]]; then
  launcher+=(--output :raw)
  MAGNET_TERMINAL_COLUMNS=$(stty size <&2 | cut -d' ' -f2)
  export MAGNET_TERMINAL_COLUMNS
fi

if [[ -n $hostfile ]]; then
  [[ -f $hostfile ]] || refuse "there is no host file $hostfile"
  configure_open_mpi node # in turns, or the first host would take a rank for each of its cores
  # Open MPI splits the option's value at commas, so it gets a descriptor and not the name.
  exec {hosts}<"$hostfile"
  launcher+=(--hostfile "/dev/fd/$hosts")
  # Other hosts get a fresh environment, to which Open MPI adds only its own settings.
  for name in $(compgen -e); do
    case $name in
      LD_LIBRARY_PATH | CUDA_VISIBLE_DEVICES | CUDA_DEVICE_ORDER | MAGNET_* | NCCL_* | UCX_* | \
        FI_* | OMP_* | MKL_* | ONEDNN_* | PYTORCH_* | HDF5_*) launcher+=(-x "$name") ;;
    esac
  done
  launcher=("$MAGNET_ROOT/launch/mpirun-across-hosts.sh" "${launcher[@]}")
else
  configure_open_mpi :oversubscribe
  # One machine needs shared memory only; probing the network is slow and prints warnings.
  export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} OMPI_MCA_btl=${OMPI_MCA_btl:-self,sm}
fi

# In a session of its own, mpirun does not hear the terminal, so two more keys are passed on here.
trap 'kill -TERM "${supervised:-$$}"' QUIT
trap 'kill -TSTP "${supervised:-$$}"; kill -STOP $$; kill -CONT "$supervised"' TSTP
# If this script is killed, the kernel sends mpirun TERM, and mpirun ends the ranks.
if setpriv --pdeathsig TERM true 2>/dev/null; then
  launcher=(setpriv --pdeathsig TERM "${launcher[@]}")
fi
supervise setsid "${launcher[@]}" -n "$ranks" "$MAGNET_BUILD/magnet" "$@"
