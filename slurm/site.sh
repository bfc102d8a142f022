# shellcheck shell=bash disable=SC2034
# Everything that depends on the cluster. Edit this file, or put the lines that differ in one of
# your own and name it in MAGNET_SITE. Both are read at submission and again when a job starts, so
# they may also export variables, such as MAGNET_BUILD or NCCL_SOCKET_IFNAME.

account=              # empty for Slurm's default
partition=            # empty for Slurm's default
cpu_partition=        # for the jobs that need no GPU; empty for `partition`
sbatch_options=()     # for every job, such as (--qos=normal --mem-per-cpu=4G)
modules=()            # for `module load`, such as (openmpi/5.0 cuda/13.0)

gpu=                  # each rank gets one: `any`, or a type such as a100; empty for none
ranks_per_node=4      # with GPUs, the number that a node has
cpus_per_rank=        # empty for 2, or for 6 where the ranks get GPUs

launcher=srun         # or mpirun, where `srun --mpi=list` shows no pmix
mpi=pmix              # for `srun --mpi=`; empty for Slurm's default
srun_options=()       # for every srun, such as (--cpu-bind=cores)
wrapper=()            # the words before each rank's program, such as (numactl --localalloc)

container_runtime=    # apptainer, singularity or pyxis; empty for none
container_image=      # such as /shared/magnet.sif
container_mounts=()   # folders that jobs use, besides the working folder and this checkout
container_options=()  # for `apptainer exec`, or for srun under Pyxis
program=              # magnet's path in the container or wrapper; empty for the usual one
checker=()            # the words that run magnet on the login node, if the jobs' cannot

save_seconds=180      # how long before its time limit a job is told to save
max_requeues=20       # a job that has restarted this often no longer requeues itself
sweep_at_once=8       # trials of a sweep that run at the same time
log_folder=runs/logs
