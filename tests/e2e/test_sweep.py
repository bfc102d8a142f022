"""`magnet sweep`: planning, local runs, workers, signals and failures."""

import contextlib
import csv
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from program import ROOT, command, magnet, magnet_json
from runs import SMALL, losses

# Stands in for the trainer, at no cost. Its F1 is the dropout, and the test steers it through files
# in the sweep's parent folder.
FAKE_TRAINER = """
import json, os, re, signal, sys, time
from pathlib import Path

config = Path(sys.argv[-1])
run, controls = config.parent, config.parents[3]
values = dict(re.findall(r"(\\w+): (.*)", config.read_text()))
signal.signal(signal.SIGUSR2, lambda *_: (time.sleep(0.2), (run / "saved").touch(), sys.exit(75)))
with (controls / "calls").open("a") as calls:
    print(run.name, values["max_steps"], os.getpid(), file=calls)
holds = ("hold", f"hold-{run.name}", f"hold-rung-{values['max_steps']}")
while any((controls / name).exists() for name in holds):
    time.sleep(0.01)
if (ending := controls / f"exit-{run.name}").exists():
    print("magnet: =told to")
    sys.exit(int(ending.read_text()))
row = {"step": 1, "loss": 0.5, "best": True, "f1": float(values["dropout"])}
(run / "validation.jsonl").write_text(json.dumps(row))
"""

PAIR = "grid: {model.dropout: [0.1, 0.2]}"


class Sweep:
    def __init__(self, folder, data):
        self.folder = folder
        self.out = folder / "the sweep"
        self.data = data
        self.processes = []
        (folder / "fake trainer.py").write_text(FAKE_TRAINER)
        self.fake = (
            "--launcher",
            shlex.join([sys.executable, "-S", str(folder / "fake trainer.py")]),
        )

    def write(self, text):
        (self.folder / "sweep.yaml").write_text(f"base: {ROOT / 'tests/e2e/config.yaml'}\n{text}\n")

    def arguments(self, *more):
        file = self.folder / "sweep.yaml"
        return ("sweep", file, f"data={self.data}", f"out={self.out}", *SMALL, *more)

    def run(self, *more, status=0):
        return magnet(*self.arguments(*more), status=status)

    def start(self, *more):
        self.processes.append(subprocess.Popen(command(*self.arguments(*more))))
        return self.processes[-1]

    def table(self, name="results.csv"):
        with (self.out / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def statuses(self):
        return [row["status"] for row in sorted(self.table(), key=lambda row: int(row["trial"]))]

    def calls(self):
        path = self.folder / "calls"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def sweep(tmp_path, example_data):
    sweep = Sweep(tmp_path, example_data)
    yield sweep
    for process in sweep.processes:
        process.kill()
        process.wait()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def processes_naming(path):
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(path) in entry.read_bytes():
                found.append(entry.parent.name)
    return found


def test_halving_trains_the_best_further_and_its_config_repeats_its_run(sweep):
    sweep.write(
        "variants: {'=slow': {optimizer.learning_rate: 1e-9}, tree: {model.views: [ast, cfg]}}\n"
        "seeds: [3, 4]\nhalving: {rungs: [6, 10], factor: 2}"
    )
    state = magnet_json(*sweep.arguments("--jobs", 2))

    assert state["finished"] and sorted(sweep.statuses()) == ["done"] * 2 + ["stopped"] * 2
    assert {(row["variant"], row["model.views"]) for row in sweep.table()} == {
        ("'=slow", "ast,cfg,dfg"),
        ("tree", "ast,cfg"),
    }
    best, other = sweep.table("leaderboard.csv")
    winners = [row for row in sweep.table() if row["candidate"] == best["candidate"]]
    assert (best["steps"], other["steps"]) == ("10", "6")
    assert float(best["mean_f1"]) == pytest.approx(sum(float(w["valid_f1"]) for w in winners) / 2)

    first = sweep.out / next(row["run"] for row in winners if row["seed"] == "3")
    magnet("train", sweep.out / "best.yaml", f"out={sweep.folder / 'again'}")
    assert losses(sweep.folder / "again") == losses(first)


def test_a_thousand_trials_are_planned_within_five_seconds(sweep):
    sweep.write("samples: 1000\nranks: 4\nrandom: {model.dropout: {uniform: [0, 0.5]}}")
    start = time.monotonic()
    state = magnet_json(*sweep.arguments("--plan"))

    assert time.monotonic() - start < 5
    assert (state["trials"], state["ranks"]) == (1000, 4)
    assert not any((sweep.out / "trials").iterdir())


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/sweeps/*.yaml")), ids=lambda f: f.name)
def test_a_bundled_sweep_can_be_planned(file, tmp_path):
    corpus, data = ROOT / "examples/corpus", tmp_path / "data"
    nested = [f"--pairs=first{count}={corpus}/train.csv" for count in range(15, 76, 15)]
    magnet("preprocess", corpus, "--out", data, *nested)
    state = magnet_json("sweep", file, f"data={data}", f"out={tmp_path / 'sweep'}", "--plan")
    assert state["status"]["pending"] == state["trials"] > 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("grid: {model.dropout: [0.1, 1.5]}", "sweep.yaml:2: model.dropout must be"),
        ("grid: {model.widht: [8]}", "did you mean 'model.width'?"),
        ("grid: {eval.split: [valid, nosuch]}", "in the trials of eval.split=nosuch"),
        ("set: {eval.split: test, eval.final_splits: []}", "neither empty nor `test`"),
    ],
)
def test_one_bad_trial_stops_the_sweep_before_any_starts(sweep, text, complaint):
    sweep.write(text)
    assert complaint in sweep.run(status=2).stderr
    assert not sweep.out.exists()


def test_workers_that_finish_together_run_each_job_once_and_lose_no_promotion(sweep):
    sweep.write(
        "grid: {model.dropout: [0.4, 0.3, 0.2, 0.1]}\nhalving: {rungs: [1, 2, 3], factor: 4}"
    )
    (sweep.folder / "hold").touch()
    workers = [sweep.start("--work", *sweep.fake) for _ in range(5)]
    wait_until(lambda: len(sweep.calls()) == 4)
    (sweep.folder / "hold").unlink()

    assert [worker.wait(60) for worker in workers] == [0] * 5
    assert sorted(call[:2] for call in sweep.calls()) == [
        *(["0000", steps] for steps in "123"),
        *([trial, "1"] for trial in ("0001", "0002", "0003")),
    ]
    assert sweep.statuses() == ["done", "stopped", "stopped", "stopped"]


def test_a_worker_stays_while_a_promotion_can_still_come(sweep):
    sweep.write("seeds: [1, 2]\nhalving: {rungs: [1, 2]}")
    (sweep.folder / "hold-0000").touch()
    busy = sweep.start("--work", *sweep.fake)
    wait_until(sweep.calls)
    idle = [sweep.start("--work", *sweep.fake) for _ in range(2)]
    wait_until((sweep.out / "journal/0001-1.scored").exists)
    with pytest.raises(subprocess.TimeoutExpired):
        idle[0].wait(5)  # longer than it takes to see that the other trial's worker lives
    (sweep.folder / "hold-rung-2").touch()
    (sweep.folder / "hold-0000").unlink()

    # Both seeds go on at once, and then the third worker has nothing to wait for.
    wait_until(lambda: len(sweep.calls()) == 4 and any(w.poll() == 0 for w in (busy, *idle)))
    (sweep.folder / "hold-rung-2").unlink()
    assert [worker.wait(60) for worker in (busy, *idle)] == [0] * 3
    assert sweep.statuses() == ["done", "done"]


def test_a_failed_trial_is_listed_with_its_reason_and_runs_again_only_on_request(sweep):
    sweep.write(PAIR)
    (sweep.folder / "exit-0000").write_text("1")
    assert "trials/0000 failed: =told to" in sweep.run(*sweep.fake).stdout
    (sweep.folder / "exit-0000").unlink()
    sweep.run(*sweep.fake)
    (sweep.out / "results.csv").unlink()
    sweep.run("--collect")
    assert [(row["status"], row["reason"]) for row in sweep.table()] == [
        ("done", ""),
        ("failed", "'=told to"),
    ]

    sweep.run("--retry", *sweep.fake)
    assert sweep.statuses() == ["done", "done"]
    assert [call[0] for call in sweep.calls()] == ["0000", "0001", "0000"]


def test_status_reads_a_sweep_while_it_goes_on(sweep):
    sweep.write("grid: {model.dropout: [0.1, 0.2, 0.3, 0.4]}")
    (sweep.folder / "exit-0001").write_text("1")
    (sweep.folder / "hold-0002").touch()
    worker = sweep.start("--work", *sweep.fake)
    wait_until(lambda: len(sweep.calls()) == 3)
    status = magnet_json("status", sweep.out)
    assert (status["state"], [trial["trial"] for trial in status["running"]]) == ("running", [2])
    assert status["last_error"] == {"trial": 1, "run": "trials/0001", "message": "=told to"}
    one = json.loads((sweep.out / "journal/0000-1.scored").read_text())["seconds"]
    assert status["seconds_left"] == pytest.approx(2 * one)

    worker.kill()
    worker.wait()
    text = magnet("status", sweep.out).stdout
    assert "idle" in text and "4 trial(s): 1 done, 1 failed, 1 started, 1 pending" in text


def test_a_worker_that_keeps_failing_leaves_the_next_trials_to_a_sound_one(sweep):
    sweep.write("grid: {model.dropout: [0.1, 0.2, 0.3, 0.4, 0.5]}")
    (sweep.folder / "hold-0000").touch()
    for trial in ("0001", "0002", "0003"):
        (sweep.folder / f"exit-{trial}").write_text("1")
    sound = sweep.start("--work", *sweep.fake)
    wait_until(sweep.calls)
    broken = sweep.start("--work", *sweep.fake)
    wait_until(lambda: len(sweep.calls()) >= 4)
    time.sleep(1)
    assert len(sweep.calls()) == 4
    (sweep.folder / "hold-0000").unlink()
    assert (sound.wait(60), broken.wait(60)) == (0, 0)
    sweep.run("--collect")
    assert sweep.statuses() == ["done", "failed", "failed", "failed", "done"]


def test_a_sweep_whose_trials_all_fail_fails_with_the_trainers_error(sweep):
    sweep.write("grid: {train.device: [cuda]}")
    result = sweep.run("--json", "--launcher", "env CUDA_VISIBLE_DEVICES=", status=1)
    assert "CUDA" in json.loads(result.stdout)["failures"][0]["reason"]
    assert not (sweep.out / "best.yaml").exists()


def test_a_missing_launcher_fails_no_trial(sweep):
    sweep.write(PAIR)
    assert "cannot start no-such" in sweep.run("--launcher", "no-such", status=2).stderr
    sweep.run(*sweep.fake)
    assert sweep.statuses() == ["done", "done"]


@pytest.mark.parametrize("name", ["SIGUSR1", "SIGUSR2", "SIGTERM", "SIGINT"])
def test_a_signal_reaches_the_trials_as_usr2_and_the_sweep_waits_for_them(sweep, name):
    sweep.write(PAIR)
    (sweep.folder / "hold").touch()
    process = sweep.start("--jobs", 2, *sweep.fake)
    wait_until(lambda: len(sweep.calls()) == 2)
    process.send_signal(getattr(signal, name))

    assert process.wait(60) == 75
    assert len(list(sweep.out.glob("trials/*/saved"))) == 2
    assert sweep.statuses() == ["started", "started"]


def test_a_worker_whose_trial_was_stopped_exits_fit_to_resume(sweep):
    sweep.write(PAIR)
    (sweep.folder / "exit-0000").write_text("75")
    sweep.run("--work", *sweep.fake, status=75)
    assert sweep.statuses() == ["started", "pending"]
    (sweep.folder / "exit-0000").unlink()
    sweep.run("--work", *sweep.fake)
    assert sweep.statuses() == ["done", "done"]


def test_the_ranks_of_a_killed_sweep_end_and_their_trial_is_resumed(sweep):
    sweep.write("ranks: 2")
    settings = ("train.max_steps=100000", "checkpoint.every_steps=2")
    run = sweep.out / "trials/0000"
    first = sweep.start(*settings)
    wait_until(lambda: any(run.glob("checkpoints/*.safetensors")))
    assert len(processes_naming(run)) == 3  # the launcher and its ranks
    first.kill()
    first.wait()
    wait_until(lambda: not processes_naming(run))

    second = sweep.start("--work", *settings)
    wait_until(lambda: "resuming after step" in (run / "train.log").read_text())
    second.terminate()
    assert second.wait(60) == 75
    assert sweep.statuses() == ["started"]
