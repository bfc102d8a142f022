"""Runs a sweep with halving on two Slurm nodes, kills a worker and a node, and audits the result.

Usage, as root: PYTHONPATH=benchmarks python -m cluster.sweep FOLDER [--trials 500]
"""

import argparse
import contextlib
import csv
import json
import math
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from cluster.nodes import NODES, Nodes, two_nodes
from cluster.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
MAGNET = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")).resolve() / "magnet"
FACTOR = 5
# Nearly all of such a trial's time goes into starting its process.
TINY = {
    "model.width": 8,
    "model.heads": 1,
    "model.head_size": 8,
    "model.ffn_width": 8,
    "train.batch_size": 4,
    "train.log_every": 1,
    "train.device": "cpu",
    "train.precision": "fp32",
    "train.threads": 1,
    "eval.final_splits": [],
}
SITE = """
ranks_per_node=1
cpus_per_rank=1
sweep_at_once=4
mpi=none # a trial has one rank
"""
SECONDS_A_TRIAL = 60  # of patience


def words_of(pid: int) -> list[str]:
    with contextlib.suppress(OSError):  # it has just ended
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    return []


def freeze_a_worker_in_a_trial(nodes: Nodes, node: str) -> int:
    """So that the kill is sure to cost a trial its worker."""
    frozen: list[int] = []

    def freeze() -> bool:
        for pid in nodes.pids(node):
            if "--work" not in words_of(pid):
                continue
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGSTOP)
                children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
                if any("train" in words_of(int(child)) for child in children):
                    frozen.append(pid)
                    return True
                os.kill(pid, signal.SIGCONT)
        return False

    wait_until(freeze)
    return frozen[0]


class Sweep:
    def __init__(self, folder: Path, trials: int, rungs: list[int], timeout_seconds: int) -> None:
        self.folder, self.out, self.trials, self.rungs = folder, folder / "sweep", trials, rungs
        sweep = {
            "set": TINY | {"train.timeout_seconds": timeout_seconds},
            "random": {"optimizer.learning_rate": {"log_uniform": [1e-4, 1e-1]}},
            "samples": trials,
            "halving": {"rungs": rungs, "factor": FACTOR},
        }
        (folder / "sweep.yaml").write_text(json.dumps(sweep))
        (folder / "site.sh").write_text(SITE)
        few = ("--semantic", "none", "--max-pairs", "train=64", "--max-pairs", "valid=32")
        self.magnet("preprocess", ROOT / "examples/corpus", "--out", folder / "data", *few)

    @staticmethod
    def magnet(*words: object) -> bytes:
        return subprocess.check_output([MAGNET, *map(str, words)])

    def submit(self, nodes: Nodes) -> None:
        place = ("env", f"--chdir={self.folder}", "MAGNET_SITE=site.sh")
        submit = (f"MAGNET_BUILD={MAGNET.parent}", ROOT / "slurm/submit")
        nodes.cluster.run(*place, *submit, "sweep", "sweep.yaml", "data=data", "out=sweep")

    def logs(self) -> str:
        return "".join(log.read_text() for log in self.folder.glob("runs/logs/*.log"))

    def await_share(self, share: float) -> None:
        """Until that share of the trials has finished the first rung."""

        def is_reached() -> bool:
            time.sleep(self.trials / 500)  # the listing grows with them
            return len(list(self.out.glob("journal/*-1.scored"))) >= int(share * self.trials)

        wait_until(is_reached, SECONDS_A_TRIAL * self.trials, lambda: self.logs()[-5000:])

    def rows(self, trial: int, log: str) -> list[dict[str, Any]]:
        lines = (self.out / f"trials/{trial:04}" / log).read_text().splitlines()
        return [json.loads(line) for line in lines]

    def audit(self) -> dict[str, Any]:
        """Compares three accounts: the workers' logs, the table, and the trials' own files."""
        with (self.out / "results.csv").open() as file:
            table = list(csv.DictReader(file))
        faults = []
        if sorted(int(row["trial"]) for row in table) != list(range(self.trials)):
            faults.append("results.csv does not have each trial once")
        job = r"trials/(\d+) \(rung (\d+) of \d+\) "
        starts, scores = (
            Counter(re.findall(job + event, self.logs())) for event in ("started", "has validation")
        )
        finished = set()
        for row in table:
            trial, rungs = int(row["trial"]), int(row["rung"])
            finished |= {(f"{trial:04}", str(rung + 1)) for rung in range(rungs)}
            if row["status"] not in ("done", "stopped") or rungs == 0:
                faults.append(f"trial {trial} is {row['status']}: {row['reason']}")
                continue
            steps = [logged["step"] for logged in self.rows(trial, "metrics.jsonl")]
            if steps != list(range(1, self.rungs[rungs - 1] + 1)):
                faults.append(f"trial {trial} has logged the steps {steps}")
            best = max(logged["f1"] for logged in self.rows(trial, "validation.jsonl"))
            if not math.isclose(float(row["valid_f1"]), best):
                faults.append(f"trial {trial} has the score {row['valid_f1']}, and not {best}")
        faults += [f"{job} was scored {count} times" for job, count in scores.items() if count > 1]
        faults += [f"{job} was started and never counted" for job in starts.keys() - finished]

        in_rung = [sum(int(row["rung"]) > rung for row in table) for rung in range(len(self.rungs))]
        if any(after * FACTOR < before for before, after in pairwise(in_rung)):
            faults.append("a promotion was lost")
        jobs = [row for trial in range(self.trials) for row in self.rows(trial, "jobs.jsonl")]
        return {
            "trials": len(table),
            "trials in each rung": in_rung,
            "rungs finished on": Counter(row["host"] for row in jobs if row["event"] == "finished"),
            "rungs scored in the workers' logs": len(scores),
            "rungs taken over": sum(starts.values()) - len(starts),
            "faults": faults,
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one, for the sweep and its logs")
    parser.add_argument("--trials", type=int, default=500)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    sweep = Sweep(arguments.folder.resolve(), arguments.trials, [2, 4, 8], timeout_seconds=600)
    start = time.monotonic()
    with two_nodes() as nodes:
        sweep.submit(nodes)
        sweep.await_share(0.2)
        os.kill(freeze_a_worker_in_a_trial(nodes, NODES[0]), signal.SIGKILL)
        sweep.await_share(0.4)
        freeze_a_worker_in_a_trial(nodes, NODES[1])
        nodes.kill(NODES[1])
        nodes.cluster.await_node(NODES[1], "DOWN")
        nodes.revive(NODES[1])
        sweep.await_share(1)
        nodes.cluster.drain()
    result = sweep.audit() | {"seconds": round(time.monotonic() - start)}
    print(json.dumps(result, indent=2))
    return 1 if result["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
