"""A user of the scripts in slurm/, with a real Slurm or with one that only takes notes."""

import csv
import json
import os
import shutil
import subprocess

from machine import wait_until
from program import BUILD, ROOT
from runs import SMALL, steps_logged, train_arguments

CONFIG = ROOT / "tests/e2e/config.yaml"
CORPUS = ROOT / "examples/corpus"
AWKWARD = """it's "a b", $HOME `id` 5%j;*"""
ENDLESS = "train.max_steps=1000000"

MOCK = r"""#!/usr/bin/env bash
name=${0##*/} notes=${0%/*}
case "$name $1" in
  "sbatch --test-only") exit ;;
  "srun --mpi=list") printf 'MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n'
    echo 'specific pmix plugin versions available: pmix_v4' && exit ;;
  sinfo*) printf '(null)\ngpu:a100:4(S:0-1)\n' && exit ;;
  "srun --help") cat "$notes/srun.help" && exit ;;
esac
printf '%s\0' "$@" $'\n' >>"$notes/$name.calls"
env -0 >"$notes/$name.environment"
[[ $name != sbatch ]] || tr -cd '\n' <"$notes/sbatch.calls" | wc -c
"""


class MockSlurm:
    """Commands that note their arguments and start nothing. Jobs are numbered from 1."""

    login = ()

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("sbatch", "srun", "sinfo", "scancel", "scontrol"):
            (folder / name).write_text(MOCK)
            (folder / name).chmod(0o755)
        (folder / "srun.help").write_text("--container-image=PATH")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("SLURM")}
        self.environment["PATH"] = f"{folder}:{os.environ['PATH']}"

    def calls(self, name="sbatch"):
        notes = self.folder / f"{name}.calls"
        calls = notes.read_text().split("\0\n\0")[:-1] if notes.exists() else []
        return [call.split("\0") for call in calls]

    def last_environment(self, name):
        entries = (self.folder / f"{name}.environment").read_text().split("\0")[:-1]
        return dict(entry.split("=", 1) for entry in entries)

    def start(self, number, home, **variables):
        """Runs the batch script of a job that was submitted, as a node would."""
        words = self.calls()[number - 1]
        script = next(at for at, word in enumerate(words) if word.endswith(".sbatch"))
        allocation = {"SLURM_JOB_ID": "1", "SLURM_JOB_NUM_NODES": "1", "SLURM_JOB_NODELIST": "n1"}
        environment = self.last_environment("sbatch") | allocation | variables
        subprocess.run(["bash", *words[script:]], cwd=home, env=environment, check=True, timeout=60)


class User:
    """Works in a folder with an awkward name, which also holds the checkout and the build."""

    def __init__(self, cluster, home):
        self.cluster, self.home, self.run = cluster, home, home / "run"
        self.variables = {"MAGNET_SITE": "site.sh", "MAGNET_BUILD": "build"}
        for name in ("launch", "slurm"):
            shutil.copytree(ROOT / name, home / "checkout" / name)
        (home / "build").symlink_to(BUILD)
        self.configure("ranks_per_node=2", "cpus_per_rank=1")
        self.configure("export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm")  # stay off the network

    def configure(self, *lines):
        with (self.home / "site.sh").open("a") as site:
            print(*lines, sep="\n", file=site)

    def call(self, script, *words, status=0):
        result = subprocess.run(
            [*self.cluster.login, self.home / "checkout/slurm" / script, *map(str, words)],
            cwd=self.home,
            env={**self.cluster.environment, **self.variables},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stderr
        return result

    def submit(self, *words, script="submit"):
        return self.call(script, *words).stdout.split()

    def start_training(self, data, *options, settings=()):
        (job,) = self.submit(*options, *train_arguments(data, self.run, ENDLESS, *settings))
        self.await_step(3)
        return job

    def await_step(self, step):
        wait_until(lambda: steps_logged(self.run) >= step, explain=self.log)

    def warn(self, job):
        """Sends what Slurm sends before the time limit."""
        self.cluster.run("scancel", "--batch", "--signal=USR2", job)

    def state_once_stopped(self, job):
        def state():
            return self.cluster.show(job)["JobState"]

        passing = ("RUNNING", "SIGNALING", "COMPLETING", "REQUEUED")
        wait_until(lambda: state() not in passing, explain=self.log)
        return state()

    def await_requeue(self, job):
        assert self.state_once_stopped(job) == "PENDING", self.log()

    def log(self, job="*"):
        return "".join(path.read_text() for path in sorted(self.home.rglob(f"logs/*-{job}.log")))

    def outcomes(self, *jobs):
        self.cluster.drain()
        return [task["JobState"] for job in jobs for task in self.cluster.tasks(job)]


def write_sweep(folder, rates, **sections):
    fixed = dict(setting.split("=") for setting in SMALL)
    if "halving" in sections:
        del fixed["train.max_steps"]
    sweep = {"base": str(CONFIG), "set": fixed, "grid": {"optimizer.learning_rate": rates}}
    (folder / "sweep.yaml").write_text(json.dumps(sweep | sections))
    return "sweep.yaml"


def read_results(folder):
    with (folder / "results.csv").open() as table:
        return list(csv.DictReader(table))
