"""The scripts of slurm/, against a real Slurm."""

import json
import os
import re
import signal

import pytest
from machine import processes_of, wait_until
from runs import SMALL, last_checkpoint, losses, printed_types, steps_logged, train, train_arguments
from slurm_cluster import CPUS, running_cluster
from slurm_user import AWKWARD, CONFIG, CORPUS, ENDLESS, User, read_results, write_sweep

from kill_and_resume import rank_pids

LAUNCHERS = ("srun", "mpirun")


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture
def user(cluster, tmp_path):
    yield User(cluster, tmp_path / AWKWARD)
    cluster.cancel_all()


def weights(run):
    return {name: tensor.tobytes() for name, tensor in last_checkpoint(run).items()}


def with_budget(steps):
    return re.sub(r"max_steps: \d+", f"max_steps: {steps}", CONFIG.read_text())


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_pipeline_runs_from_source_to_test_table(user, launcher):
    user.configure(f"launcher={launcher}")
    folder, sample = user.home / "work", ("--max-pairs", "test=100")
    jobs = user.submit(CORPUS, CONFIG, folder, *SMALL, "--", *sample, script="pipeline")
    assert user.outcomes(*jobs) == ["COMPLETED"] * 3, user.log()

    assert "2 rank(s) over mpi" in user.log(jobs[1])
    assert (f"StepId={jobs[1]}.0" in user.cluster.log("slurmd")) == (launcher == "srun")
    table = printed_types(user.log(jobs[2]))
    by_type = json.loads((folder / "run/results.json").read_text())["test"]["by_type"]
    assert table == {name: [str(t["pairs"]), str(t["found"])] for name, t in by_type.items()}
    assert len((folder / "predictions.txt").read_text().splitlines()) == 100


def test_the_pipeline_runs_a_sweep_and_tests_its_best_config(user):
    user.configure("sweep_at_once=1")
    sweep = write_sweep(user.home, [1e-9, 0.002])
    jobs = user.submit(CORPUS, sweep, "work", script="pipeline")
    assert user.outcomes(*jobs) == ["COMPLETED"] * 2, user.log()
    best = user.home / "work/sweep" / read_results(user.home / "work/sweep")[0]["run"]
    assert losses(user.home / "work/run") == pytest.approx(losses(best), abs=1e-4)
    assert (user.home / "work/predictions.txt").exists(), user.log()


def test_a_failed_stage_cancels_the_later_ones(user):
    (user.home / "empty").mkdir()
    jobs = user.submit("empty", CONFIG, "work", *SMALL, script="pipeline")
    assert user.outcomes(*jobs) == ["FAILED", "CANCELLED", "CANCELLED"]
    failed = user.cluster.show(jobs[0])
    assert (failed["ExitCode"], failed["Restarts"]) == ("2:0", "0")


def test_a_pipeline_that_slurm_refuses_in_part_is_withdrawn(user):
    user.configure("sbatch_options=(--hold)")
    words = ("--no-checks", "--constraint=unknown", CORPUS, CONFIG, "work")
    assert "preprocess: job" in user.call("pipeline", *words, status=1).stderr
    assert not user.cluster.queued()


@pytest.mark.parametrize(
    "option", ["--constraint=unknown", "--partition=nowhere", "--tiem=5", "--time=soon"]
)
def test_slurm_is_asked_about_every_stage_before_the_first_is_submitted(user, option):
    complaint = user.call("pipeline", option, CORPUS, CONFIG, "work", status=2).stderr
    assert "Slurm would refuse" in complaint and ": job " not in complaint


def test_a_job_may_wait_for_a_drained_node(user):
    node = f"NodeName={user.cluster.run('sinfo', '--noheader', '--format=%N').strip()}"
    user.cluster.run("scontrol", "update", node, "State=DRAIN", "Reason=test")
    try:
        (job,) = user.submit("doctor")
        assert user.cluster.show(job)["JobState"] == "PENDING"
    finally:
        user.cluster.run("scontrol", "update", node, "State=RESUME")


@pytest.mark.parametrize(
    ("line", "complaint"), [("mpi=pmxi", "srun has no --mpi=pmxi"), ("gpu=a10", "gpu:fake:2")]
)
def test_slurm_is_asked_what_it_offers(user, line, complaint):
    user.configure(line)
    assert complaint in user.call("submit", "doctor", status=2).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("pipeline", CORPUS, CONFIG, "work", "train.bacth_size=4"), "'train.batch_size'"),
        (("pipeline", "nowhere", CONFIG, "work"), "nowhere is not a folder"),
        (("submit", "train", CONFIG, "data=d", "out=r", "model.dropout=7"), "model.dropout"),
        (("submit", "train-multinode", CONFIG, "data=d"), "add out=FOLDER"),
        (("submit", "sweep", CONFIG, "data=d", "out=r"), "unknown key"),
        (("submit", "-N", "2", "doctor"), "long form"),
        (("submit", "trian"), "there is no job 'trian'"),
    ],
)
def test_a_mistake_is_found_before_anything_is_submitted(user, words, complaint):
    user.configure("sbatch_options=(--hold)")
    assert complaint in user.call(*words, status=2).stderr
    assert not user.cluster.queued()


def test_the_site_file_shapes_the_jobs(user):
    user.configure("account=lab", "partition=graceful", "cpu_partition=main", "gpu=fake")
    user.configure("cpus_per_rank=2", "sbatch_options=(--hold --time=7)")
    options = ("--no-checks", "--ntasks-per-node=1", "--time=9")
    jobs = user.submit(*options, CORPUS, CONFIG, "w", script="pipeline")
    keys = ("Account", "Partition", "TresPerNode", "NumTasks", "CPUs/Task", "TimeLimit")
    assert [[user.cluster.show(job).get(key) for key in keys] for job in jobs[:2]] == [
        ["lab", "main", None, "1", "2", "00:07:00"],
        ["lab", "graceful", "gres:gpu:fake:1", "1", "2", "00:09:00"],
    ]


def test_only_a_rank_with_a_gpu_gets_more_cores_by_default(user):
    user.configure("cpus_per_rank=", "gpu=fake", 'sbatch() { echo "$*" >&2; echo 1; }')
    requests = user.call("pipeline", "--no-checks", CORPUS, CONFIG, "w").stderr
    assert re.findall(r"--cpus-per-task=(\d+)", requests) == ["2", "6", "6"]


def test_a_job_that_was_given_gpus_does_not_fall_back_to_the_cpu(user, example_data):
    user.configure("gpu=any", "export CUDA_VISIBLE_DEVICES=-1", "launcher=mpirun")
    settings = (f"data={example_data}", "out=run", "train.max_steps=1")
    jobs = user.submit("--no-checks", "train", CONFIG, *settings)
    assert user.outcomes(*jobs) == ["FAILED"]
    assert "CUDA" in user.log()


def test_the_multinode_job_loads_modules_and_runs_the_doctor_first(user, example_data):
    user.configure("modules=(mpi/5 cuda)", 'module() { echo "module $*"; }')
    _, *arguments = train_arguments(example_data, user.run)
    jobs = user.submit("--nodes=1", "train-multinode", *arguments)
    assert user.outcomes(*jobs) == ["COMPLETED"], user.log()
    marks = [user.log().index(mark) for mark in ("module load mpi/5 cuda", "all-reduce", "T4")]
    assert marks == sorted(marks)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_signalled_job_requeues_and_ends_like_an_unbroken_run(user, example_data, launcher):
    user.configure(f"launcher={launcher}")
    # The budget is set once the job has stopped, so it cannot end before the signal comes.
    config = user.home / "config.yaml"
    config.write_text(with_budget(1_000_000))
    settings = [setting for setting in SMALL if "max_steps" not in setting]
    (job,) = user.submit("train", config, f"data={example_data}", f"out={user.run}", *settings)
    (follower,) = user.submit(f"--dependency=afterok:{job}", "doctor")
    user.await_step(3)
    user.warn(job)
    user.await_requeue(job)
    stopped_at = steps_logged(user.run)
    config.write_text(with_budget(stopped_at + 20))

    assert user.outcomes(job, follower) == ["COMPLETED"] * 2, user.log()
    assert "start 1 on" in user.log(job)
    assert f"resuming after step {stopped_at}" in user.log(job)
    whole = user.home / "whole"
    train(example_data, whole, f"train.max_steps={stopped_at + 20}", ranks=2)
    assert losses(user.run) == losses(whole)
    assert weights(user.run) == weights(whole)


def test_a_scan_runs_as_a_job(user, example_model):
    (job,) = user.submit("scan", example_model, CORPUS, "--no-cache", "--csv", "clones.csv")
    assert user.outcomes(job) == ["COMPLETED"], user.log()
    assert "128 file(s)" in user.log() and (user.home / "clones.csv").read_text()


def test_a_job_submitted_from_another_inherits_nothing_of_it(user):
    user.variables |= {"SLURM_JOB_ID": "900", "SLURM_ARRAY_JOB_ID": "900"}
    user.variables |= {"SLURM_ARRAY_TASK_ID": "1", "SLURM_RESTART_COUNT": "7"}
    (job,) = user.submit("preprocess", CORPUS, "--out", "data")
    assert user.outcomes(job) == ["COMPLETED"]
    assert f"job {job}: start 1 on" in user.log()


def test_the_time_limit_requeues_a_job_only_so_often(user, example_data):
    user.configure("max_requeues=1", "save_seconds=600", "ranks_per_node=1")
    job = user.start_training(example_data, "--time=60")
    user.cluster.run("scontrol", "update", f"JobId={job}", "TimeLimit=10")
    user.await_requeue(job)  # Slurm looks at the time limits every 30 s
    first = steps_logged(user.run)
    user.cluster.run("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    user.cluster.hasten(job)
    user.await_step(first + 1)
    user.warn(job)
    assert user.outcomes(job) == ["FAILED"]
    ended = user.cluster.show(job)
    assert (ended["ExitCode"], ended["Restarts"]) == ("75:0", "1")
    assert "max_requeues" in user.log()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_cancelled_job_stays_cancelled(user, example_data, launcher):
    user.configure(f"launcher={launcher}")
    job = user.start_training(example_data)
    user.cluster.run("scancel", job)
    assert user.state_once_stopped(job) == "CANCELLED"
    assert not processes_of(user.run)


@pytest.mark.parametrize(("launcher", "partition"), [("srun", "graceful"), ("mpirun", "main")])
def test_a_preempted_job_resumes(user, example_data, launcher, partition):
    user.configure(f"launcher={launcher}", f"partition={partition}")
    # Without a grace time, the ranks may be killed before they have saved.
    every = 0 if partition == "graceful" else 2
    job = user.start_training(example_data, settings=[f"checkpoint.every_steps={every}"])
    urgent = ("--partition=urgent", f"--ntasks={CPUS}", "--output=/dev/null", "--wrap=true")
    user.cluster.run("sbatch", *urgent)
    user.await_requeue(job)
    first = steps_logged(user.run)
    user.cluster.hasten(job)
    user.await_step(first + 1)
    assert "resuming after step" in user.log()
    assert user.cluster.show(job)["Restarts"] == "1"


def test_a_rank_that_dies_under_srun_fails_the_job(user, example_data):
    job = user.start_training(example_data, settings=["train.timeout_seconds=5"])
    ranks = {rank: pid for top in processes_of(user.run) for rank, pid in rank_pids(top).items()}
    os.kill(ranks[1], signal.SIGKILL)
    assert user.state_once_stopped(job) == "FAILED"
    assert "task 1" in user.log()


def test_a_sweep_runs_as_a_throttled_array_despite_a_failed_trial(user, example_data):
    user.configure("sweep_at_once=2")
    rates = [0.0001, 0.0003, 0.0005, 0.001, 0.002, 0.003, 0.005, 1e30]
    sweep = write_sweep(user.home, rates, halving={"rungs": [4, 12], "factor": 4})
    array, collect = user.submit("sweep", sweep, f"data={example_data}", "out=sweep")
    assert user.cluster.tasks(array)[0]["ArrayTaskThrottle"] == "2"
    assert user.outcomes(array, collect) == ["COMPLETED"] * 5, user.log()

    trials = read_results(user.home / "sweep")
    failed = [float(t["optimizer.learning_rate"]) for t in trials if t["status"] == "failed"]
    assert (len(trials), failed) == (8, [1e30])
    assert {trial["status"] for trial in trials} == {"done", "stopped", "failed"}
    assert (user.home / "sweep/best.yaml").exists()
    assert "8 trial(s)" in user.log(collect)


def test_a_signalled_worker_requeues_itself_and_no_other(user, example_data):
    user.configure("launcher=mpirun")
    sweep = write_sweep(user.home, [0.001, 0.002], ranks=2)
    array, _ = user.submit("sweep", sweep, f"data={example_data}", "out=sweep", ENDLESS)
    files = (user.home / "sweep").rglob

    def running():
        return sum(steps_logged(path.parent) > 0 for path in files("metrics.jsonl"))

    wait_until(lambda: running() == 2, explain=user.log)
    user.warn(f"{array}_2")  # the task that shares its number with the array
    user.await_requeue(f"{array}_2")
    assert user.cluster.show(f"{array}_1")["JobState"] == "RUNNING"
    assert any("2 rank(s) over mpi" in path.read_text() for path in files("*.log"))
